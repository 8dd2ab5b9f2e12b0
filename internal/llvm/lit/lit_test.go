package lit_test

import (
	"fmt"
	"strings"
	"testing"

	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/toolchain"
)

func TestRunLines(t *testing.T) {
	llvm, err := toolchain.Find(t.Context(), "opt-22")
	if err != nil {
		t.Fatal(err)
	}
	kinds, err := llvm.FlagKinds(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const gvn, unsafe = "; RUN: opt %s -passes=gvn ", "its pipeline would write files or start programs"
	for text, want := range map[string]string{
		"; RUN: opt < %s -passes=gvn -S | FileCheck %s":                                                                      "gvn[]",
		";RUN: opt -S -p gvn <%s 2>&1|FileCheck %s\r\n":                                                                      "gvn[]",
		"; RUN: opt --passes 'loop(licm),print<loops>' %s -disable-output":                                                   "loop(licm),print<loops>[]",
		`; RUN: opt "-passes=simplifycfg<keep-loops;no-sink-common-insts>" %s`:                                               "simplifycfg<keep-loops;no-sink-common-insts>[]",
		"; RUN: opt -S \\\n; CHECK: x\n; RUN:   -O2 \\\n; RUN: < %s > %t":                                                    "default<O2>[]",
		"; RUN: llvm-as < %s | opt -passes=sroa | opt -passes=gvn":                                                           "sroa[]",
		"; RUN: rm -f %t && opt %s -passes=gvn -o %t; opt %t -passes=sroa":                                                   "gvn[]",
		gvn + "-S\n" + gvn + "-verify-each\n; RUN: opt %s -O1":                                                               "gvn[] default<O1>[]",
		gvn + "\n; END.\n; RUN: opt %s -O1":                                                                                  "gvn[]",
		"; DEFINE: %{p} = gvn\n; DEFINE: %{run} = opt %s -passes=%{p}\n; RUN: %{run}\n; REDEFINE: %{p} = dce\n; RUN: %{run}": "gvn[] dce[]",

		gvn + "-unroll-runtime -unroll-count 4 --enable-pre=false":                   "gvn[-unroll-runtime -unroll-count=4 -enable-pre=false]",
		gvn + "-mtriple aarch64 -mattr=+sve,-neon -vector-library=SVML":              "gvn[-mtriple=aarch64 -mattr=+sve,-neon -vector-library=SVML]",
		gvn + "-o 1 -info-output-file=2 -pass-remarks-output 3 -ir-dump-directory=4": "gvn[]",
		gvn + "-load=1 -load-pass-plugin x.so @more -mtriple=@more -no-such-flag":    "gvn[]",
		gvn + "-time-trace -save-stats -print-changed=dot-cfg -view-slp-tree -help":  "gvn[]",

		"; RUN: opt %s -passes=dot-cfg":                            unsafe,
		"; RUN: opt %s -passes='gvn,function(view-cfg)'":           unsafe,
		"; RUN: opt %s -passes=insert-gcov-profiling":              unsafe,
		"; RUN: opt %s -passes='memprof-use<profile-filename=%t>'": unsafe,
		"; RUN: opt %s -S":                                         "names no pipeline",
		"; RUN: llc < %s | FileCheck %s":                           "does not run opt on itself",
		"; RUN: not opt %s -passes=gvn":                            "does not run opt on itself",
		"; RUN: sed s/a/b/ %s | opt -passes=gvn":                   "does not run opt on itself",
		"; CHECK: nothing":                                         "no RUN: line",
	} {
		pipelines, reason := lit.Pipelines(text, kinds)
		got := []string{reason}
		for _, pipeline := range pipelines {
			got = append(got, fmt.Sprintf("%s%v", pipeline.Passes, pipeline.Flags))
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
