package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"weighbridge/internal/job"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
)

func newVersionCommand() *cobra.Command {
	var chosen job.LLVM
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Show the LLVM, plugin and engines found, and what to install for those missing",
		Example: "  weighbridge version\n  weighbridge version --opt ~/llvm-project/build/bin/opt",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			llvm, err := chosen.Toolchain(cmd.Context())
			if err != nil && chosen.Opt != "" && chosen.Opt != job.Builtin {
				return err
			}
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "weighbridge %s (%s, %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			if err != nil {
				printPart(out, "LLVM", "missing: "+err.Error())
				printPart(out, "plugin", "missing: it needs LLVM")
				printPart(out, "interp", "built in")
				printPart(out, "native", "missing: it needs LLVM's clang")
			} else {
				describeToolchain(cmd.Context(), out, llvm)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&chosen.Opt, "opt", "", "describe the LLVM of this opt: a `PATH`, or a name such as opt-19 (default the newest)")
	return cmd
}

func buildVersion() string {
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return "devel"
}

func printPart(out io.Writer, part, state string) {
	printLines(out, fmt.Sprintf("%-8s%s", part, state))
}

func describeToolchain(ctx context.Context, out io.Writer, llvm *toolchain.Toolchain) {
	printPart(out, "LLVM", llvm.Version+", "+llvm.Opt)
	switch cached, err := record.New(llvm, record.Options{}).PluginStatus(); {
	case err != nil:
		printPart(out, "plugin", "missing, so steps are read from opt's dumps: "+err.Error())
	case cached == "":
		printPart(out, "plugin", "will be compiled on first use")
	default:
		printPart(out, "plugin", cached)
	}
	printPart(out, "interp", "built in")
	if clang, err := llvm.Tool("clang"); err != nil {
		printPart(out, "native", "missing, as are C and C++ inputs: "+err.Error())
	} else {
		printPart(out, "native", clang)
	}
	if _, err := llvm.Tool("llvm-link"); err != nil {
		printPart(out, "linker", "missing, so give one input at a time: "+err.Error())
	}
	var others []string
	for _, other := range toolchain.FindAll(ctx) {
		if other.Opt != llvm.Opt {
			others = append(others, fmt.Sprintf("%s (%s)", other.Version, other.Opt))
		}
	}
	if len(others) > 0 {
		printPart(out, "others", strings.Join(others, ", "))
	}
}
