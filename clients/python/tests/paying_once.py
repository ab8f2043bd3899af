"""The same three mishaps for each framework, with signoff and, as a control, without."""

import signal

import bank
import pytest

PAID = "paid 50 to acme"


@pytest.mark.parametrize(("mode", "payments"), [("signoff", 1), ("alone", 2)])
class PayingOnce:
    program = None

    @pytest.fixture
    def approved(self, mode, inbox):
        assert self.program.main(mode, "start") == "paused"
        assert bank.payments() == []
        if mode == "signoff":
            inbox.act("approve")

    def test_a_double_resume(self, mode, payments, approved, programs):
        assert programs.run(self.program.__file__, mode, "resume") == PAID
        assert self.program.main(mode, "resume") == PAID
        assert len(bank.payments()) == payments

    def test_two_racing_processes(self, mode, payments, approved, programs):
        racers = [programs.start(self.program.__file__, mode, "resume", RACERS="2") for _ in range(2)]
        assert [programs.finish(racer) for racer in racers] == [PAID, PAID]
        assert len(bank.payments()) == payments

    def test_a_kill_after_the_effect(self, mode, payments, approved, programs, inbox):
        programs.run(self.program.__file__, mode, "resume", DIE_AFTER_PAYING="1", status=-signal.SIGKILL)
        said = self.program.main(mode, "resume")
        assert len(bank.payments()) == payments
        if mode == "signoff":
            assert "is unknown" in said
            assert inbox.states() == ["unknown"]
            inbox.act("resolve", "unknown", result="The bank has it.")
            assert self.program.main(mode, "resume") == "The bank has it."
            assert len(bank.payments()) == 1
