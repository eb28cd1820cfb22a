package modules

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/engine/scripts"
	"stepgate/adapter/internal/probes/debuggee"
	"stepgate/adapter/internal/values"
)

const (
	// maxSampleBytes bounds the text by which a module's functions are recognised among all of a program's.
	maxSampleBytes = 64 << 10
	// functionHeadBytes covers what precedes a short function's parameters.
	functionHeadBytes = 80
)

// scopesOf returns an array of the objects that hold a module's variables, innermost first.
func (m Module) scopesOf(ctx context.Context, group string) (*backend.Value, error) {
	// A program may have replaced Object, and Deno has no __proto__.
	functions, err := m.instancesOf(ctx, "(()=>{}).__proto__??Object.getPrototypeOf(()=>{})", group)
	if err != nil {
		return nil, err
	}
	scopes, err := m.Evaluate(ctx, "[]", group)
	if err != nil {
		return nil, err
	}
	add := func(object *backend.Value, function string) {
		if object != nil && object.ObjectID != "" {
			m.Target.Backend.CallOn(scopes.ObjectID, function, "", object)
		}
	}
	chain := m.chainOf(ctx, functions)
	add(chain, "function(chain){for(let i=0;i<chain.length;i++)this[this.length]=chain[i].object}")
	if !m.source.Script.Module {
		wrapper, _ := m.Evaluate(ctx, fmt.Sprintf("%s.wrapperOf(%s)", m.Kit(), values.Literal(m.source.Script.Self().Name)), group)
		add(wrapper, "function(more){for(let i=0;i<more.length;i++)this[this.length]=more[i]}")
	} else if chain == nil {
		add(m.namespaceOf(ctx, m.source.Script, functions, group), "function(scope){this[this.length]=scope}")
	}
	return scopes, nil
}

func (m Module) instancesOf(ctx context.Context, prototype, group string) (*backend.Value, error) {
	object, err := m.Evaluate(ctx, prototype, group)
	if err != nil {
		return nil, err
	}
	return m.heirsOf(ctx, object, group)
}

func (m Module) heirsOf(ctx context.Context, prototype *backend.Value, group string) (*backend.Value, error) {
	return m.Target.Backend.Instances(ctx, prototype.ObjectID, group)
}

// chainOf returns the scope chain of the outermost live function of a source, or else of its script, or nil.
func (m Module) chainOf(ctx context.Context, functions *backend.Value) *backend.Value {
	script, own := m.source.Script, m.source.Functions(ctx)
	sample := script.Between(ctx, scripts.Position{}, script.PastEnd(), 0)
	if len(sample) > maxSampleBytes {
		var written strings.Builder
		for _, f := range own {
			text := script.Between(ctx, f.Start, f.End, functionHeadBytes)
			written.WriteString(text[max(len(text)-4*functionHeadBytes, 0):])
		}
		sample = cmp.Or(written.String(), sample)
		sample = strings.ToValidUTF8(sample[:min(len(sample), maxSampleBytes)], "")
	}
	found, err := m.CallOn(ctx, functions, fmt.Sprintf("%s.writtenIn(this,%s)", m.Kit(), values.Literal(sample)))
	if err != nil {
		return nil
	}
	candidates, _ := m.Members(ctx, found)
	var best *backend.Value
	bestRank := 0
	for _, candidate := range candidates.Properties {
		if candidate.Value == nil || candidate.Value.Type != "function" {
			continue
		}
		slots, _ := m.Members(ctx, candidate.Value)
		var location struct {
			ScriptID                 string
			LineNumber, ColumnNumber int
		}
		chain := slots.Slot("[[Scopes]]")
		if json.Unmarshal(slots.Slot("[[FunctionLocation]]").Value, &location) != nil || location.ScriptID != script.ID || chain.ObjectID == "" {
			continue
		}
		at := scripts.Position{Line: location.LineNumber, Column: location.ColumnNumber}
		// A function of the source's own counts once; each around it could hide a variable of the module.
		enclosing := 0
		for i := range own {
			if scripts.Inside(own[i:i+1], at) {
				enclosing++
			}
		}
		if enclosing == 1 {
			return chain
		}
		length := 0
		_, _ = fmt.Sscanf(chain.Description, "Scopes[%d]", &length)
		rank := length
		if enclosing > 1 {
			rank = maxSampleBytes - enclosing
		}
		if rank > bestRank {
			best, bestRank = chain, rank
		}
	}
	return best
}

// namespaceOf reaches the exports of an ES module that no function leads to. It returns nil if it cannot.
func (m Module) namespaceOf(ctx context.Context, script *scripts.Script, functions *backend.Value, group string) (found *backend.Value) {
	if m.Target.Traits.ImportsInEvaluation {
		importing := backend.Evaluation{Context: m.ID, Code: "import(" + values.Literal(script.URL) + ")" + backend.OwnScript, Await: true, Group: group}
		if m.Target.Pause() == nil {
			found, _ = debuggee.Outcome(ctx, m.Target.Backend.Evaluate(importing))
		}
		return found
	}
	// An evaluation cannot import in Node. Its loader keeps a ModuleWrap for each module, though.
	prototype, err := m.CallOn(ctx, functions, m.Kit()+`.lastWith(this,"name","ModuleWrap")?.prototype`)
	if err != nil || prototype.ObjectID == "" {
		return nil
	}
	if wraps, err := m.heirsOf(ctx, prototype, group); err == nil {
		found, _ = m.CallOn(ctx, wraps, fmt.Sprintf(`%s.lastWith(this,"url",%s)?.getNamespace()`, m.Kit(), values.Literal(script.URL)))
	}
	return found
}
