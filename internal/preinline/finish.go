// Package preinline turns a tree of sampled contexts into the profile that a
// compiler reads. Its main step is the pre-inliner, which foresees the compiler's
// inlining so that only the contexts that will be inlined need be kept apart.
package preinline

import (
	"iter"
	"sync"

	"profsmith/internal/program"
	"profsmith/sampleprof"
)

// Finish pre-inlines the tree at root, merges or trims its cold contexts, and
// nests the rest, each as opts say. It consumes the tree.
//
// Sizes are measured in the sampled functions of p, which must be distinct.
// Of the profile's traits it sets ContextSensitive and PreInlined.
func Finish(root *sampleprof.Context, p *program.Program, sampled []*program.Function, opts Options) *sampleprof.Profile {
	var summary sampleprof.Summary
	if opts.PreInline {
		summary = preInline(root, p, sampled, &opts)
	} else {
		summary = sampleprof.Summarize(functionsBelow(root), true)
	}
	root.ReduceCold(sampleprof.ColdOptions{
		Threshold:     summary.HotThreshold(opts.Summary),
		Merge:         opts.mergesCold(),
		Depth:         opts.ColdDepth,
		Trim:          opts.TrimCold,
		TrimBasesOnly: opts.PreInline,
	})

	profile := &sampleprof.Profile{Traits: sampleprof.Traits{ContextSensitive: !opts.Nest, PreInlined: opts.PreInline}}
	if opts.Nest {
		profile.Functions = root.Nest(opts.MergeIntoBases)
	} else {
		profile.Functions = root.Functions()
	}
	return profile
}

// preInline returns the summary of the tree as it was before.
func preInline(root *sampleprof.Context, p *program.Program, sampled []*program.Function, opts *Options) sampleprof.Summary {
	in := inliner{Options: opts, root: root, sizeOf: func(c *sampleprof.Context) int { return len(c.Function.Lines) }}
	var measuring sync.WaitGroup
	if opts.ContextCost {
		measuring.Go(func() { in.sizeOf = newSizeTree(measureAll(p, sampled, opts.Workers), opts.Workers).sizeOf })
	}
	var g graph
	summary := sampleprof.Summarize(g.addTree(root), true)
	in.cold, in.hottest = summary.ColdThreshold(opts.Summary), summary.At(hottestShare).MinCount
	g.sort()
	dropColdCalls(g.functions, in.cold)
	order := topDown(g.functions, opts.SortCycles)
	measuring.Wait()
	in.run(order)
	return summary
}

func functionsBelow(root *sampleprof.Context) iter.Seq[*sampleprof.Function] {
	return func(yield func(*sampleprof.Function) bool) {
		for c := range root.All() {
			if c.Function != nil && !yield(c.Function) {
				return
			}
		}
	}
}
