package interp

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/testkit"
)

const prelude = `
@array = global [2 x i32] [i32 0, i32 7]
@text = constant [2 x i8] c"ab"
@format = constant [11 x i8] c"%99999999d\00"
@elsewhere = external global i32
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i32 @putchar(i32)
declare i32 @printf(ptr, ...)
declare i32 @fork()
declare double @maximum(double, double)
declare i32 @memcmp(ptr, ptr, i64)
declare void @qsort(ptr, i64, i64, ptr)
define ptr @dangling() {
  %p = alloca i32
  ret ptr %p
}
define i32 @same(i32 %x) {
  ret i32 %x
}
define i32 @sortAgain(ptr %a, ptr %b) {
  call void @qsort(ptr @array, i64 2, i64 4, ptr @sortAgain)
  ret i32 0
}
`

// mainWith returns a module whose main runs the given instructions, which "; " separates.
func mainWith(body string) string {
	return prelude + "define i32 @main() {\nentry:\n  " + strings.ReplaceAll(body, "; ", "\n  ") + "\n  ret i32 0\n}\n"
}

func runText(t *testing.T, options engine.Options, text string) engine.Result {
	t.Helper()
	return enginetest.Results(t, New(options), testkit.Parse(t, text))[0]
}

var traps = []struct{ name, body string }{
	{trapDivisionByZero, "%z = load i32, ptr @array; %r = urem i32 1, %z"},
	{trapDivisionByZero, "%r = sdiv i128 1, 0"},
	{trapDivisionOverflow, "%r = sdiv i8 -128, -1"},
	{trapDivisionOverflow, "%r = srem i128 -170141183460469231731687303715884105728, -1"},
	{trapNull, "%p = getelementptr i32, ptr null, i64 3; %r = load i32, ptr %p"},
	{trapOutOfBounds, "%p = getelementptr i8, ptr @array, i64 5; %r = load i32, ptr %p"},
	{trapOutOfBounds, "%p = getelementptr i32, ptr @array, i32 -1; store i32 0, ptr %p"},
	{trapOutOfBounds, "%p = inttoptr i64 -1 to ptr; %r = load i8, ptr %p"},
	{trapOutOfBounds, "%r = call i64 @strlen(ptr @text)"},
	{trapOutOfBounds, "call void @llvm.memset.p0.i64(ptr @array, i8 0, i64 -1, i1 false)"},
	{trapOutOfBounds, "%x = load i32, ptr @array; call void @llvm.memset.p0.i64(ptr getelementptr (i8, ptr @array, i64 1), i8 0, i64 -1, i1 false)"},
	{trapOutOfBounds, "%r = call i32 @memcmp(ptr @text, ptr @text, i64 3)"},
	{trapStoreToConstant, "store i8 0, ptr @text"},
	{trapUseAfterFree, "%p = call ptr @malloc(i64 4); call void @free(ptr %p); %q = call ptr @malloc(i64 4); store i8 0, ptr %p"},
	{trapDoubleFree, "%p = call ptr @malloc(i64 4); call void @free(ptr %p); call void @free(ptr %p)"},
	{trapInvalidFree, "call void @free(ptr @array)"},
	{trapUseAfterReturn, "%p = call ptr @dangling(); %r = load i32, ptr %p"},
	{trapInvalidCall, "call void @array()"},
	{trapInvalidCall, "call void null()"},
	{TrapCallDepth, "%r = call i32 @main()"},
}

func TestTrapsNameTheirPlace(t *testing.T) {
	for _, c := range traps {
		err := runText(t, engine.Options{}, mainWith(c.body)).Err
		last := c.body[strings.LastIndex("; "+c.body, "; "):]
		want := engine.Trap{Name: c.name, Function: "main", Block: "entry", Instruction: last}
		if trap, ok := errors.AsType[*engine.Trap](err); !ok || *trap != want {
			t.Errorf("%s\n got %v\nwant %v", c.body, err, &want)
		}
	}
}

func TestOtherEnds(t *testing.T) {
	const loop = "br label %loop; loop:; %s; br label %loop; dead:"
	repeat := func(body string) string { return strings.Replace(loop, "%s", body, 1) }
	for _, c := range []struct {
		options    engine.Options
		body, want string
	}{
		{body: "unreachable; dead:", want: "unreachable in @main"},
		{body: "indirectbr ptr @main, [label %next]; next:", want: trapInvalidJump},
		{body: "%r = call i32 @sortAgain(ptr null, ptr null)", want: TrapCallDepth},
		{body: "call void @llvm.trap()", want: "SIGILL"},
		{body: "%r = call i32 @fork()", want: "cannot run a call to @fork (in @main)"},
		{body: "%r = call double @maximum(double 1.0, double 2.0)", want: "cannot run a call to @maximum"}, // an intrinsic's name, not libm's
		{body: "%r = load i32, ptr @elsewhere", want: "the external global @elsewhere"},
		{body: `call void asm "nop", ""()`, want: "inline assembly"},
		{body: "%r = call i64 @llvm.readcyclecounter()", want: "the intrinsic @llvm.readcyclecounter"},
		{body: "%r = load <vscale x 1 x i8>, ptr @array", want: "a scalable vector"},
		{body: "%r = load [99999 x i8], ptr @array", want: "a value of more than"},
		{body: "%p = alloca [3000000000 x i8]", want: engine.ErrMemoryLimit.Error()},
		{engine.Options{MaxSteps: 1000}, repeat("%r = add i32 1, 2"), engine.ErrStepLimit.Error()},
		{engine.Options{MemoryLimit: 1 << 20}, repeat("%r = call ptr @malloc(i64 0)"), engine.ErrMemoryLimit.Error()},
		{engine.Options{MemoryLimit: 1 << 20}, repeat("%p = alloca i8"), engine.ErrMemoryLimit.Error()},
		{body: repeat("%r = call i32 (ptr, ...) @printf(ptr @format, i32 0)"), want: engine.ErrOutputLimit.Error()},
	} {
		if err := runText(t, c.options, mainWith(c.body)).Err; !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.body, err, c.want)
		}
	}
}

// undefinedUses are legal, but what they count or print may differ in compiled code.
var undefinedUses = []string{
	"%p = alloca i1; %x = load i1, ptr %p; %r = select i1 %x, i8 1, i8 2",
	"%p = call ptr @malloc(i64 4); %x = load i32, ptr %p; %y = call i32 @same(i32 %x); %r = call i32 @putchar(i32 %y)",
	"%p = alloca i32; call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @array, i64 4, i1 false); store i32 undef, ptr %p; %x = load i32, ptr %p; ret i32 %x; dead:",
	"%p = alloca i32; %q = alloca i32; call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 4, i1 false); %x = load i32, ptr %q; ret i32 %x; dead:",
	"%x = shl i32 1, 40; %c = icmp eq i32 %x, 0; %r = select i1 %c, i8 1, i8 2",
	"%x = add nsw i8 127, 1; %c = icmp eq i8 %x, 0; %r = select i1 %c, i8 1, i8 2",
	"br label %next; next:; %x = phi i1 [poison, %entry]; %c = freeze i1 %x; br i1 %c, label %end, label %end; end:",
}

func TestOnlyStrictRunsTrapOnUndefinedValues(t *testing.T) {
	for _, body := range undefinedUses {
		if err := runText(t, engine.Options{}, mainWith(body)).Err; err != nil {
			t.Errorf("%s\n%v", body, err)
		}
		err := runText(t, engine.Options{Strict: true}, mainWith(body)).Err
		if trap, ok := errors.AsType[*engine.Trap](err); !ok || trap.Name != trapUndefined {
			t.Errorf("%s\nstrict: %v", body, err)
		}
	}
}

var harmless = []string{
	"%r = call i32 @memcmp(ptr @text, ptr @format, i64 9)",
	"br i1 false, label %never, label %end; never:; %r = call i32 @fork(); call void asm \"nop\", \"\"(); unreachable; end:",
	"%p = alloca i32; %x = load i32, ptr %p; %y = lshr i32 %x, 99; %z = select i1 false, i32 %y, i32 0; ret i32 %z; dead:",
	"%p = getelementptr i8, ptr @array, i64 -5000000000; %q = getelementptr i8, ptr %p, i64 5000000000; %x = load i32, ptr %q; ret i32 %x; dead:",
	"%r = call i32 @same(i32 poison); call void @llvm.memcpy.p0.p0.i64(ptr null, ptr null, i64 0, i1 false); call void @free(ptr null)",
	"%p = alloca i8; %x = load i8, ptr %p; %y = and i8 %x, -8; store i8 %y, ptr %p; %z = load i8, ptr %p; %c = trunc i8 %z to i1; %r = select i1 %c, i8 1, i8 2",
	"%p = call ptr @malloc(i64 -1); %c = icmp ne ptr %p, null; %r = zext i1 %c to i32; ret i32 %r; dead:",
}

func TestOnlyStrictRunsTrapOnAWordThatHangsOver(t *testing.T) {
	text := mainWith("%x = load i32, ptr @text; ret i32 %x; dead:")
	if result := runText(t, engine.Options{}, text); result.Err != nil || result.Behavior.Status != 'a' {
		t.Errorf("status %d, %v", result.Behavior.Status, result.Err)
	}
	if err := runText(t, engine.Options{Strict: true}, text).Err; !strings.Contains(fmt.Sprint(err), trapOutOfBounds) {
		t.Errorf("strict: %v", err)
	}
}

func TestNoFalseTraps(t *testing.T) {
	for _, body := range harmless {
		for _, strict := range []bool{false, true} {
			if result := runText(t, engine.Options{Strict: strict}, mainWith(body)); result.Err != nil || result.Behavior.Status != 0 {
				t.Errorf("%s\nstrict %v: status %d, %v", body, strict, result.Behavior.Status, result.Err)
			}
		}
	}
}

func TestStrictRunsHoldFlagsToTheirPromises(t *testing.T) {
	for _, c := range []struct{ instruction, kept, broken string }{
		{"%%x = trunc nuw i32 %s to i8", "255", "256"},
		{"%%x = trunc nsw i32 %s to i8", "-128", "128"},
		{"%%x = zext nneg i4 %s to i8", "7", "-1"},
		{"%%x = or disjoint i8 %s, 6", "9", "3"},
		{"%%x = ashr exact i8 %s, 2", "-4", "6"},
		{"%%x = sdiv exact i8 %s, 3", "-9", "7"},
		{"%%x = sub nuw i8 %s, 3", "3", "2"},
		{"%%y = icmp samesign ult i8 %s, 3; %%x = zext i1 %%y to i8", "100", "-1"},
	} {
		for operand, want := range map[string]string{c.kept: "<nil>", c.broken: trapUndefined} {
			body := fmt.Sprintf(c.instruction, operand) + "; switch i8 %x, label %end []; end:"
			if err := runText(t, engine.Options{Strict: true}, mainWith(body)).Err; !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %s", body, err, want)
			}
		}
	}
	for condition, want := range map[string]string{"true": "<nil>", "false": trapUnreachable} {
		if err := runText(t, engine.Options{Strict: true}, mainWith("call void @llvm.assume(i1 "+condition+")")).Err; !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("assuming %s: got %v, want %s", condition, err, want)
		}
	}
}
