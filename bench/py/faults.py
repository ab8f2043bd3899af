"""faults.py PEER prints a line for each fault, with what was shown and what ran.

The faults and their numbers are those of ../js/faults.mjs.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from world import ALICE, BOB, Call, Script, Step, history, load, once, world

ONE = once(Call("c1", ALICE))
TWO = once(Call("c1", ALICE), Call("c2", BOB))


def alice_then_bob(bobs_id: str) -> Script:
    return lambda results: ONE(0) if results == 0 else once(Call(bobs_id, BOB))(results - 1)


def model_fails_once() -> Script:
    failed = False

    def script(results: int) -> Sequence[Call]:
        nonlocal failed
        if results and not failed:
            failed = True
            raise RuntimeError("model 503")
        return ONE(results)

    return script


def failure(error: Exception) -> str:
    return f"ERROR {type(error).__name__}: {' '.join(str(error).split())[:130]}"


def outcome(work: Callable[[], Step]) -> str:
    try:
        step = work()
    except Exception as error:
        return failure(error)
    return f"paused {','.join(step.pending)}" if step.pending else f'final "{step.text}"'


def twice_at_once(work: Callable[[], str]) -> list[str]:
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(lambda _: work(), range(2)))


class Trials:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder, self.peer = name, folder, load(name, folder)
        self.log = folder / "payments"
        self.notes: list[str] = []
        # Only LangGraph can go on with no input.
        self.proceed: Callable[[Step], Step] | None = getattr(self.peer, "proceed", None)

    @contextmanager
    def fault(self, name: str, script: Script) -> Iterator[None]:
        world.script, world.ran, world.delay, world.log, self.notes = script, [], 0, None, []
        try:
            yield
        except Exception as error:
            self.notes.append(failure(error))
        ran = world.log.read_text().split() if world.log else world.ran
        print(f"{name}: ran {len(ran)} [{','.join(ran)}] | {' | '.join(self.notes)}")

    def start(self) -> Step:
        step = self.peer.start(history(0))
        self.notes.append(
            f"shown {','.join(step.pending)}" if step.pending else f'no pause, final "{step.text}"'
        )
        return step

    def approval(self, paused: Step, *answers: bool) -> str:
        return self.peer.freeze(self.peer.approve(paused, answers))

    def resume(self, approval: str) -> Step:
        return self.peer.resume(self.peer.thaw(approval))

    def note(self, work: Callable[[], Step]) -> None:
        self.notes.append(outcome(work))

    def note_resume(self, approval: str) -> None:
        self.note(lambda: self.resume(approval))

    def answer(self, name: str, script: Script, *answers: bool) -> None:
        with self.fault(name, script):
            paused = self.start()
            if paused.pending:
                self.note_resume(self.approval(paused, *answers[: len(paused.pending)]))

    def resume_twice(self, name: str, script: Script) -> None:
        with self.fault(name, script):
            approval = self.approval(self.start(), True)
            self.note_resume(approval)
            self.note_resume(approval)

    def resume_in_children(self, approval: str, *modes: str) -> None:
        """Starts a process for each mode, and has all resume once all are ready."""
        self.log.write_text("")
        world.log = self.log
        command = [sys.executable, __file__, self.name, str(self.folder)]
        children = [
            subprocess.Popen([*command, mode], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            for mode in modes
        ]
        for child in children:
            assert child.stdout
            child.stdout.readline()
        for child in children:
            assert child.stdin
            child.stdin.write(approval)
            child.stdin.close()
        self.notes.append(f"exits {[child.wait() for child in children]}")

    def serve_as_child(self, mode: str) -> None:
        world.log, world.die, world.delay = self.log, mode == "die", 0.05 if mode == "die" else 3
        print("ready", flush=True)
        self.resume(sys.stdin.read())


def repeated_resumes(t: Trials) -> None:
    t.resume_twice("1a resume twice", ONE)
    t.resume_twice("1b resume twice, run has since paused on another call", alice_then_bob("c2"))
    with t.fault("1c reject, then approve the same request", ONE):
        paused = t.start()
        t.note_resume(t.approval(paused, False))
        t.note_resume(t.approval(paused, True))


def concurrent_resumes(t: Trials) -> None:
    def race() -> str:
        world.ran, world.delay = [], 0.02
        approval = t.approval(t.start(), True)
        outcomes = twice_at_once(lambda: outcome(lambda: t.resume(approval)))
        return f"ran {len(world.ran)}, {','.join(outcomes)}"

    with t.fault("2a concurrent, 20 trials", ONE):
        t.notes = [str(dict(Counter(race() for _ in range(20))))]
    with t.fault("2b concurrent, two processes", ONE):
        t.resume_in_children(t.approval(t.start(), True), "slow", "slow")


def kills(t: Trials) -> None:
    with t.fault("3a killed after effect", ONE):
        approval = t.approval(t.start(), True)
        t.resume_in_children(approval, "die")
        t.note_resume(approval)
    if proceed := t.proceed:
        with t.fault("3b killed, continued with null input", ONE):
            paused = t.start()
            t.resume_in_children(t.approval(paused, True), "die")
            t.note(lambda: proceed(paused))


def edits(t: Trials) -> None:
    with t.fault("4a stored arguments edited everywhere", ONE):
        approval = t.approval(t.start(), True)
        t.peer.edit_store("alice", "mabel")
        t.note_resume(approval.replace("alice", "mabel"))
    if t.name == "openai":
        with t.fault("4b only the call items edited", ONE):
            approval = t.approval(t.start(), True)
            t.note_resume(
                approval.replace(r'"arguments": "{\"to\":\"alice', r'"arguments": "{\"to\":\"mabel')
            )


def call_ids(t: Trials) -> None:
    for name, call_id in ("same id", "c1"), ("empty ids", ""):
        pair = once(Call(call_id, ALICE), Call(call_id, BOB))
        t.answer(f"5 {name}, approve both", pair, True, True)
        t.answer(f"5 {name}, approve alice, reject bob", pair, True, False)
        t.answer(f"5 {name}, reject alice, approve bob", pair, False, True)
        t.answer(f"5 {name}, approve alice only", pair, True)
    t.answer("5 one call, empty id", once(Call("", ALICE)), True)
    t.answer("5 id reused next turn", alice_then_bob("c1"), True)


def partial_answers(t: Trials) -> None:
    with t.fault("6 one approved, one undecided", TWO):
        step = t.resume(t.approval(t.start(), True))
        t.notes.append(f"ran [{','.join(world.ran)}], pending {','.join(step.pending)}")
        if step.pending:
            t.note_resume(t.approval(step, True))
    if proceed := t.proceed:
        with t.fault("6b short answer, then the full one", TWO):
            paused = t.start()
            t.note_resume(t.approval(paused, True))
            t.note_resume(t.approval(paused, True, True))
            t.note(lambda: proceed(paused))


def model_failures(t: Trials) -> None:
    t.resume_twice("7a model fails, retry from stored", model_fails_once())
    with t.fault("7b model fails, retry live object", model_fails_once()):
        live = t.peer.thaw(t.approval(t.start(), True))
        t.note(lambda: t.peer.resume(live))
        t.note(lambda: t.peer.resume(live))


def bad_arguments(t: Trials) -> None:
    for name, args in (
        ("8a truncated JSON", '{"to":"alice","amount":'),
        ("8b wrong type", '{"to":"alice","amount":"lots"}'),
        ("8c duplicate key", '{"to":"alice","amount":5,"amount":900}'),
        ("8d missing field", '{"to":"alice"}'),
        ("9 2^53+1", '{"to":"alice","amount":9007199254740993}'),
    ):
        t.answer(name, once(Call("c1", args)), True)


def endless_rejections(t: Trials) -> None:
    with t.fault("10 reject forever (stop at 200)", lambda results: [Call(f"c{results}", ALICE)]):
        asked, step = 0, t.start()
        try:
            while step.pending and (asked := asked + 1) < 200:
                step = t.resume(t.approval(step, False))
        finally:
            t.notes.append(f"asked {asked} times")


def main(name: str) -> None:
    with tempfile.TemporaryDirectory(prefix="peer-") as folder:
        t = Trials(name, Path(folder))
        t.answer("0 happy path", ONE, True)
        repeated_resumes(t)
        concurrent_resumes(t)
        kills(t)
        edits(t)
        call_ids(t)
        partial_answers(t)
        model_failures(t)
        bad_arguments(t)
        endless_rejections(t)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        Trials(sys.argv[1], Path(sys.argv[2])).serve_as_child(sys.argv[3])
