// Package preinline turns a tree of sampled contexts into the profile that a
// compiler reads. Its main step is the pre-inliner, which foresees the compiler's
// inlining so that only the contexts that will be inlined need be kept apart.
package preinline

import (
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
	var (
		summary sampleprof.Summary
		graph   []*function
		sizeOf  = func(c *sampleprof.Context) int { return len(c.Function.Lines) }
		reading sync.WaitGroup
	)
	if opts.PreInline {
		reading.Go(func() { graph = callGraph(root) })
		if opts.ContextCost {
			reading.Go(func() { sizeOf = newSizeTree(measureAll(p, sampled, opts.Workers)).sizeOf })
		}
	}
	summary = summarize(root)
	reading.Wait()

	if opts.PreInline {
		in := inliner{
			Options: &opts,
			root:    root,
			sizeOf:  sizeOf,
			cold:    summary.ColdThreshold(opts.Summary),
			hottest: summary.At(hottestShare).MinCount,
		}
		in.run(graph)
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

func summarize(root *sampleprof.Context) sampleprof.Summary {
	return sampleprof.Summarize(func(yield func(*sampleprof.Function) bool) {
		for c := range root.All() {
			if c.Function != nil && !yield(c.Function) {
				return
			}
		}
	}, true)
}
