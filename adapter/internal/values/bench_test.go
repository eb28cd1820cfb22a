package values_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.uber.org/zap"

	v8 "stepgate/adapter/internal/backend/v8"
	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/internal/values"
	"stepgate/logpoints"
)

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// BenchmarkLogpointHit times hits inside the debuggee, in turns with a condition that is false.
func BenchmarkLogpointHit(b *testing.B) {
	const hits = 100
	for _, expressions := range [][]string{{"n"}, {"n", "e"}} {
		b.Run(fmt.Sprint(len(expressions), "-values"), func(b *testing.B) {
			d := openNode(b, "node")
			d.must(d.realm.Install(d.ctx, 0))
			microsPerHit := func(condition string) float64 {
				defer d.breakAt("hit", condition)()
				loop := fmt.Sprintf(`{ const start = performance.now(); for (let i = 0; i < %d; i++) hit(i, {sku: "a", price: 2.5}); performance.now() - start }`, hits)
				millis, err := strconv.ParseFloat(string(d.raw(loop).Value), 64)
				d.must(err)
				return millis * 1000 / hits
			}
			condition := logpoints.Condition(global, []logpoints.Part{{ID: 1, Values: expressions, Completes: true}})
			var floor, logged []float64
			for b.Loop() {
				floor, logged = append(floor, microsPerHit("false")), append(logged, microsPerHit(condition))
				want(d, "reports", len(d.reports()), hits)
			}
			b.ReportMetric(median(floor), "false-µs")
			b.ReportMetric(median(logged), "hit-µs")
			b.ReportMetric(median(logged)/median(floor), "ratio")
		})
	}
}

func micros(work func()) float64 {
	start := time.Now()
	work()
	return float64(time.Since(start).Microseconds())
}

// BenchmarkListScope times listing locals, in turns with the cheapest round trip.
func BenchmarkListScope(b *testing.B) {
	for _, function := range []string{"stop", "stopHuge"} {
		b.Run(function, func(b *testing.B) {
			d := openNode(b, "node")
			at := d.pauseIn(function + "()")
			var floor, listed []float64
			for b.Loop() {
				floor = append(floor, micros(func() { d.call("Runtime.getIsolateId", nil, nil) }))
				listed = append(listed, micros(func() { d.list(at.Where, &at.scope, scope) }))
			}
			b.ReportMetric(median(floor), "round-trip-µs")
			b.ReportMetric(median(listed), "list-µs")
		})
	}
}

// BenchmarkInstall times installing the helper in a new process, beside the first evaluation of nothing.
func BenchmarkInstall(b *testing.B) {
	var floor, installed []float64
	for b.Loop() {
		d := openNode(b, "node")
		floor = append(floor, micros(func() { d.call("Runtime.evaluate", cdp.Params{"expression": "0"}, nil) }))
		installed = append(installed, micros(func() { d.must(values.NewRealm(v8.New(d.session, zap.NewNop()), global).Install(d.ctx, 1)) }))
	}
	b.ReportMetric(median(floor), "empty-µs")
	b.ReportMetric(median(installed), "install-µs")
}
