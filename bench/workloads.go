package main

func workloads() []workload {
	return []workload{
		{name: "csmith", summary: "check -O2 on csmith seeds 1 to 19, beside the stock recipe", run: checkCsmith},
		{name: "dumps", summary: "the same, with the recipe's dumping timed in full", run: checkCsmithWithDumps, long: true},
		{name: "programs", summary: "check -O2 on three real programs, beside plain opt and the stock recipe", run: checkPrograms},
		{name: "lit", summary: "check --inject on a directory of lit tests, beside their opt commands; LLVM_TESTS names one", run: checkLitTests},
		{name: "builds", summary: "wrap --count, check and --feed on three real programs, beside clang alone and its second profile", run: checkBuilds, long: true},
		{name: "parse", summary: "reading all of duktape's IR, beside opt", run: parseDuktape},
		{name: "interp", summary: "the interpreter on a compute-bound program, beside lli", run: interpretCompute},
		{name: "opt", summary: "the built-in passes and analyses on duktape, beside opt", run: optDuktape},
		{name: "pass-growth", summary: "the time and memory of each built-in pass when its input grows tenfold", run: passGrowth},
		{name: "sweep", summary: "the sites that each built-in pass leaves off, beside LLVM's", run: sweepPasses, long: true},
		{name: "reduce", summary: "reducing csmith findings, beside llvm-reduce with an equivalent script", run: reduceCsmith},
		{name: "queue", summary: "the queue's share of a campaign, and the jobs a second that each database takes", run: queue},
		{name: "repair", summary: "the sites off after opt -O2, repair and repair --feed on three real programs", run: repairPrograms, long: true},
		{name: "sites", summary: "the calls, trip counts and blocks that are off after opt -O2, and then after repair", run: repairOtherSites, long: true},
		{name: "audit", summary: "how sound and narrow the bounds are over -O2, and whether a run confirms --no-run", run: auditPrograms, long: true},
		{name: "audit-csmith", summary: "the same on 100 csmith programs", run: auditCsmith, long: true},
		{name: "shortcuts", summary: "whether the findings on 100 csmith programs and 100 generated ones are those of --every-step", run: compareWithEveryStep, long: true},
		{name: "generated", summary: "the audit on 300 programs with callbacks, virtual calls, exceptions, coroutines, setjmp and vector loops", run: auditGenerated, long: true},
		{name: "scaling", summary: "the time and memory of check when its input grows tenfold", run: scaling},
	}
}
