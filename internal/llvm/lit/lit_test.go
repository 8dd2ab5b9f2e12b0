package lit_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/testkit"
)

func opt22(t *testing.T) (*replay.Opt, lit.Features) {
	t.Helper()
	llvm, err := toolchain.Find(t.Context(), "opt-22")
	if err != nil {
		t.Fatal(err)
	}
	opt, err := replay.New(t.Context(), llvm, 0)
	if err != nil {
		t.Fatal(err)
	}
	features, err := lit.FeaturesOf(t.Context(), llvm)
	if err != nil {
		t.Fatal(err)
	}
	return opt, features
}

func TestRunLines(t *testing.T) {
	opt, features := opt22(t)
	const gvn, unsafe = "; RUN: opt %s -passes=gvn ", "unsafe"
	for text, want := range map[string]string{
		"; RUN: opt < %s -passes=gvn -S | FileCheck %s":                                                                      "gvn[]",
		";RUN: opt -S -p gvn <%s 2>&1|FileCheck %s\r\n":                                                                      "gvn[]",
		"; RUN: opt --passes 'loop(licm),print<loops>' %s -disable-output":                                                   "loop(licm),print<loops>[]",
		`; RUN: opt "-passes=simplifycfg<keep-loops;no-sink-common-insts>" %s`:                                               "simplifycfg<keep-loops;no-sink-common-insts>[]",
		"; RUN: opt -S \\\n; CHECK: x\n; RUN:   -O2 \\\n; RUN: < %s > %t":                                                    "default<O2>[]",
		"; RUN: llvm-as < %s | opt -passes=sroa | opt -passes=gvn":                                                           "sroa[] gvn[]",
		"; RUN: rm -f %t && opt %s -passes=gvn -o %t; opt %t -passes=sroa":                                                   "gvn[] sroa[]",
		gvn + "-S\n" + gvn + "-verify-each\n; RUN: opt %s -O1":                                                               "gvn[] gvn[] default<O1>[]",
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
		"; RUN: opt %s -S":                                         "[]",
		"; RUN: llc < %s | FileCheck %s":                           "does not run opt on itself",
		"; RUN: not opt %s -passes=gvn":                            "is expected to fail",
		"; RUN: sed s/a/b/ %s | opt -passes=gvn":                   "does not run opt on itself",
		"; CHECK: nothing":                                         "no RUN: line",

		gvn + "-unroll-runtime-multi-exit -enable-profcheck -force-attribute=f:cold":                           "gvn[-unroll-runtime-multi-exit -force-attribute=f:cold]",
		gvn + "-debug-pass-manager -S -passes-ep-peephole=dot-cfg -chr-module-list=../x -summary-file=%t.none": "gvn[]",
		"; RUN: opt %s -passes='function(dce),sample-profile,inline'":                                          "function(dce),sample-profile then no-op-module,inline[]",

		"; RUN: opt < %s -loop-reduce -codegenprepare -S":                "require<profile-summary>,function(loop(loop-reduce)),function(codegenprepare)[]",
		"; RUN: opt < %s -mtriple=thumbv8.1m.main -mve-tail-predication": "[-mtriple=thumbv8.1m.main -mve-tail-predication]",

		"; RUN: env A=1 -u B opt %s -passes=gvn":                                "gvn[]",
		"; RUN: not env A=1 not opt %s -passes=gvn":                             "gvn[]",
		"; RUN: cp %s %t.ll\n; RUN: opt -passes=gvn < %/t.ll":                   "gvn[]",
		"; RUN: cp %s %t\n; RUN: sed s/a/b/ %s > %t\n; RUN: opt -passes=gvn %t": "does not run opt on itself",
		"; RUN: opt %s -O1 2> %t\n; RUN: opt -passes=gvn %t":                    "default<O1>[]",

		"; RUN: %if x86-registered-target %{ opt %s -O1 %} %else %{ opt %s -O2 %}":                    "default<O1>[]",
		"; RUN: %if system-windows %{ opt %s -O1 %} %else %{ opt %s -O2 %}":                           "default<O2>[]",
		"; RUN: opt %s %if !no && (a || true) %{ %if no %{ -O1 %} %else %{ -O3 %} %} %else %{ -O2 %}": "default<O3>[]",
		"; RUN: %if no %{ %if true %{ opt %s -O1 %} %}":                                               "does not run opt on itself",
		"; REQUIRES: asserts, arm-registered-target\n" + gvn:                                          "gvn[]",
		"; REQUIRES: shell, have_tflite\n" + gvn:                                                      "is not supported here",
		"; UNSUPPORTED: system-windows, target={{.*}}-zos{{.*}}\n" + gvn:                              "gvn[]",
		"; UNSUPPORTED: system-windows, target={{.*}}\n" + gvn:                                        "is not supported here",
		"; XFAIL: system-windows\n" + gvn:                                                             "gvn[]",
		"; XFAIL: *\n" + gvn:                                                                          "gvn[] may fail",
	} {
		test := lit.Read("test.ll", text, opt, features)
		got := []string{test.Reason}
		for _, plan := range test.Plans {
			if plan.Preparation != "" {
				got = append(got, plan.Preparation, "then")
			}
			if plan.Unsafe() {
				got = append(got, unsafe)
			} else {
				got = append(got, fmt.Sprintf("%s%v", plan.Passes, plan.Flags()))
			}
		}
		if test.MayFail {
			got = append(got, "may fail")
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestACommandReadsWhatTheEarlierOnesMade(t *testing.T) {
	opt, features := opt22(t)
	const module = "\ndefine i32 @f() {\n  %x = add i32 40, 2\n  ret i32 %x\n}\n"
	beside := testkit.WriteFile(t, "other.ll", "define void @other() {\n  ret void\n}\n")
	for text, want := range map[string]string{
		"; RUN: opt %s -passes=instsimplify | opt -passes=gvn" + module:                                      "ret i32 42",
		"; RUN: opt %s -passes=instsimplify -o %t.bc\n; RUN: llvm-dis %t.bc -o - | opt -passes=gvn" + module: "ret i32 42",
		"; RUN: opt %s -passes=instsimplify -S > %t\n; RUN: opt %s -passes=gvn" + module:                     "add i32 40, 2",
		"; RUN: cat %s %p/other.ll | opt -passes=gvn" + module:                                               "ret i32 %x\n}\ndefine void @other",
		"; RUN: split-file %s %t\n; RUN: opt %t/b.ll -O1\n;--- a.ll\nnot IR\n;--- b.ll" + module:             module[1:],
	} {
		plans := lit.Read(filepath.Join(filepath.Dir(beside), "test.ll"), text, opt, features).Plans
		input, err := plans[len(plans)-1].Input(t.Context())
		if err != nil || !strings.Contains(string(input), want) || strings.Contains(string(input), "not IR") {
			t.Errorf("%q ends with the input %q, %v", text, input, err)
		}
	}
}
