//go:build unix

package repl_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const (
	ctrlC, ctrlD, up = "\x03", "\x04", "\x1b[A"

	duopoly = "# A duopoly\nparam a = 12\n\nplayers 2\n\taction q in [0, 20]\t# tonnes\n\tpayoff q[i]*a\n\t\t- q[i]*sum(q)\n"
	// endless never settles, so that play goes on until it is stopped.
	endless = "players 2\naction x in [0, 1]\ncost (x[i] - sin(t*x[-i]))^4 + x[i]^2\nhorizon 1e9\n"
)

func TestPasteThenChangeAndAskAgain(t *testing.T) {
	for name, lineEnd := range map[string]string{"CR": "\r", "LF": "\n", "CRLF": "\r\n"} {
		t.Run(name, func(t *testing.T) {
			term := start(t)
			term.enter(strings.ReplaceAll(duopoly+"print equilibrium.q\n  + 1", "\n", lineEnd), "\n[5, 5]\n")
			term.enter("param a = 15", "replaces param a = 12")
			term.enter("equilibrium.q", "\n[5, 5]\n")
		})
	}
}

func TestLongPasteLosesNoLine(t *testing.T) {
	start(t).enter("keep n = 0\r"+strings.Repeat("keep n = n + 1\r", 600)+"n*1000", "\n600000\n")
}

func TestContinuationLines(t *testing.T) {
	term := start(t)
	for _, line := range []string{"for k in [10,", "20] {", "", "print k +"} {
		term.send(line + "\r")
		term.expect("\n. ")
	}
	term.enter("1 }", "\n11\n21\n")
	term.enter("param a = 1")
	term.enter("  + 2x", "an operator is missing")
	term.enter("  + 2", "replaces param a = 1")
	term.enter("param b = 2x", "an operator is missing")
	term.enter("  + 2", "an operator is missing")
	term.enter("a", "\n3\n")
}

func TestMistakesAndKeysLoseNothing(t *testing.T) {
	term := start(t)
	writeFile(t, filepath.Join(term.command.Dir, "open.game"), "print (1 +")
	term.enter("param a = 7")
	term.enter("param a = )", "prompt:1:")
	term.enter(`include "open.game"`, "never closed")
	term.send("param a = (1 +\r")
	term.expect("\n. ")
	term.send(ctrlD)
	term.expect("never closed", "> ")
	term.send("\x1b[3~") // the Delete key
	term.expect("\n> ")
	term.send("a*\x00100" + ctrlC)
	term.expect("^C", "\n> ")
	term.enter(up, "\n700\n")
}

func TestHomeAndEndAsEachTerminalSendsThem(t *testing.T) {
	term := start(t)
	for home, end := range map[string]string{"\x1b[H": "\x1b[F", "\x1bOH": "\x1bOF", "\x1b[1~": "\x1b[4~", "\x1b[7~": "\x1b[8~"} {
		term.enter("2 + 3"+home+"10*"+end+"*100", "\n320\n")
	}
}

func TestCtrlCStopsLongWorkAndKeepsTheSession(t *testing.T) {
	term := start(t)
	term.send(endless + "run.outcome\nhorizon 5\n")
	term.expect("playing", "(Ctrl-C stops it)")
	term.send(ctrlC)
	term.expect("Interrupted", "> ")
	term.enter("T", "\n1000000000\n")
}

func TestTimeoutIsForEachEntryAndSetHolds(t *testing.T) {
	term := start(t, "--timeout", "1s", "--set", "a=2*21")
	term.enter(endless+"run.outcome", "the time limit passed")
	term.enter("param a = 1", "keeps the value set from outside")
	term.enter("a", "\n42\n")
}

func TestFileShowsProgressOnATerminal(t *testing.T) {
	home := t.TempDir()
	writeFile(t, filepath.Join(home, "long.game"), endless+"print run.outcome")
	term := launch(t, command(home, "long.game"))
	term.expect("playing")
	term.send(ctrlC)
	term.expectStatus(130)
	if piped, _ := command(home, "long.game", "--timeout", "800ms").CombinedOutput(); !strings.HasPrefix(string(piped), "long.game:5:") {
		t.Errorf("a pipe got %q", piped)
	}
}

func TestWaysToLeave(t *testing.T) {
	for _, keys := range []string{"exit\r", "quit()\r", ctrlD} {
		term := start(t)
		term.enter("mistake", "is not declared")
		term.send(keys)
		term.expectStatus(0)
	}
	term := start(t)
	if err := term.command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	term.expectStatus(130)
}

func TestHistoryLastsAndIsPrivate(t *testing.T) {
	home := t.TempDir()
	name := filepath.Join(home, ".bestreply_history")
	writeFile(t, name, strings.Repeat("old\n", 5000))
	for _, keys := range []string{"6* # six\r7", up} {
		term := launch(t, command(home))
		term.expect("> ")
		term.enter(keys, "\n42\n")
		term.send(ctrlD)
		term.expectStatus(0)
	}
	if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 || info.Size() > 5000 {
		t.Errorf("the history is %+v, %v", info, err)
	}
}

func TestTabCompletes(t *testing.T) {
	term := start(t)
	writeFile(t, filepath.Join(term.command.Dir, "games", "duopoly.game"), duopoly+"param θeta_max = 9")
	term.enter("inc\t \"ga\td\t\"")
	term.enter("θ\t + logsu\t([0])", "\n9\n")
	term.enter("equilibria[1].pay\t", "\n[16, 16]\n")
	term.enter("rule seq\t")
	term.enter("run.fi\t.pa\t", "\n[16, 16]\n")
	term.enter("help run.bounds.tr\t", "d is the first distance")
	term.send("run.s\t")
	term.expect("series", "static_regret")
}

func TestUnknownWordsLeadToStatements(t *testing.T) {
	term := start(t)
	term.enter("param shop = 1")
	for line, want := range map[string]string{
		"solv": "Did you mean solve?", "clear": "Did you mean reset?", "disp(1)": "Did you mean print?",
		"shopp": "Did you mean shop?", "% note": "Comments start with #", "if shop > 1:": "c ? a : b",
	} {
		term.enter(line, want)
	}
}

func TestColourOnlyWhereWanted(t *testing.T) {
	colour := regexp.MustCompile("\x1b\\[[0-9]+m")
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		c := command(t.TempDir())
		c.Env = append(c.Env, setting)
		term := launch(t, c)
		term.expect("> ")
		term.enter("print nothing", "is not declared")
		if colour.MatchString(term.all) != want {
			t.Errorf("with %s: %q", setting, term.all)
		}
	}
}

func TestPipedResultsHoldNothingElse(t *testing.T) {
	var results strings.Builder
	c := command(t.TempDir())
	c.Stdout = &results
	term := launch(t, c)
	term.expect("> ")
	term.enter("1 + 1")
	term.send(ctrlD)
	term.expectStatus(0)
	if results.String() != "2\n" {
		t.Errorf("got %q", results.String())
	}
}

// BenchmarkPromptUp times from starting the process to its first prompt, with a full history.
func BenchmarkPromptUp(b *testing.B) {
	home := b.TempDir()
	writeFile(b, filepath.Join(home, ".bestreply_history"), strings.Repeat("print equilibrium.x\nsolve\n", 500))
	for b.Loop() {
		term := launch(b, command(home))
		term.expect("> ")
		b.StopTimer()
		term.send(ctrlD)
		term.expectStatus(0)
		_ = term.file.Close()
		b.StartTimer()
	}
}
