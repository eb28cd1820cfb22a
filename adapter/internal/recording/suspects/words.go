package suspects

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"stepgate/adapter/internal/recording"
)

var wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)

// words splits a text at anything but letters, and within camelCase. Each word is given once.
func words(text string) (found []string) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		if word = strings.TrimSuffix(strings.ToLower(word), "s"); len(word) > 2 {
			found = append(found, word)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func textOf(function *recording.Function) string {
	var text strings.Builder
	for line := function.Line; line <= function.EndLine && function.Outer != nil; line++ {
		text.WriteString(function.File.Line(line) + "\n")
	}
	return text.String()
}

// wordsOfFailures weighs the words of the failed tests' names, and at half that those of their functions if these are short.
func (k *ranking) wordsOfFailures(failures []Failure) map[string]float64 {
	const shortTest = 40
	asked := map[string]float64{}
	for _, f := range failures {
		if f.Test == nil {
			continue
		}
		if body := k.FunctionOf(f.Test.Body); body != nil && body.File.Test && body.EndLine-body.Line < shortTest {
			for _, word := range words(textOf(body)) {
				asked[word] = max(asked[word], 0.5)
			}
		}
		for _, word := range words(f.Test.Name) {
			asked[word] = 1
		}
	}
	// A word in most tests' names tells none of them apart.
	inNames := map[string]int{}
	for _, test := range k.Tests {
		for _, word := range words(test.Name) {
			inNames[word]++
		}
	}
	for word := range maps.Clone(asked) {
		asked[word] *= 1 - float64(inNames[word])/float64(len(k.Tests)+1)
	}
	return asked
}

// addWords scores each candidate as a search engine would for the failed tests' text.
func (k *ranking) addWords(failures []Failure) {
	asked := k.wordsOfFailures(failures)
	texts, spread := map[*candidate][]string{}, map[string]int{}
	for function, c := range k.candidates {
		texts[c] = words(function.Name + " " + function.File.Path + " " + textOf(function))
		for _, word := range texts[c] {
			spread[word]++
		}
	}
	for c, text := range texts {
		for _, word := range text {
			c.evidence[worded].score += asked[word] * math.Log(float64(len(texts)+1)/float64(spread[word]))
		}
		// A long text has more words by chance.
		c.evidence[worded].score /= math.Pow(float64(len(text)+10), 0.3)
	}
}
