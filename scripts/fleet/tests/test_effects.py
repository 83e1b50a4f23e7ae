"""The checks of effects."""

from fleet.records import JobClaim, Kind

from .sound import CheckerTest, acknowledge_run, at, segment, store, trace


class Effects(CheckerTest):
    def setUp(self):
        self.begin("effects")
        store(self.thread, segment("r"))
        acknowledge_run(self.thread, {"effects": [{"label": tool, "tool": tool} for tool in ("mail", "sync")]})
        self.thread.traces.append(trace("removed", "withdrawn", 1))
        self.thread.job_claims = [JobClaim("sync", "first", at(3))]
        for tool in ("mail", "sync"):
            self.thread.traces.append(trace("scheduled", tool, 1, at(3)))
            self.thread.traces += [trace("effect began", tool, 3, call=tool), trace("effect ended", tool, 4, call=tool)]

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_an_effect_that_started_twice(self):
        self.inflict(Kind.KILL, 4)
        self.thread.traces.append(trace("effect began", "mail", 5, call="mail"))
        self.assert_caught("effects_start_at_most_once", "'mail' started twice")

    def test_an_effect_that_was_scheduled_twice(self):
        self.thread.traces.append(trace("effect began", "sync", 5, call="other"))
        self.assert_caught("effects_start_at_most_once", "scheduled twice")

    def test_an_effect_that_ran_though_removed(self):
        self.thread.traces.append(trace("effect began", "withdrawn", 5))
        self.assert_caught("effects_start_at_most_once", "removed in time")

    def test_an_effect_that_started_early(self):
        self.thread.traced("effect began", "mail")[0].at -= 1
        self.assert_caught("effects_do_not_start_early", "'mail'")

    def test_an_idempotent_effect_that_ran_with_no_job(self):
        self.thread.job_claims.clear()
        self.assert_caught("idempotent_effects_are_jobs", "'sync'")

    def test_an_idempotent_effect_that_never_ran(self):
        del self.thread.traces[-2:]
        self.assert_caught("idempotent_effects_run_at_least_once", "never started")

    def test_an_idempotent_effect_may_lose_three_servers_before_it_begins(self):
        label = self.thread.traces[-1].label
        del self.thread.traces[-2:]
        self.thread.job_claims = [JobClaim(label, process, at(10 * n)) for n, process in enumerate("abcd", 1)]
        self.inflict(Kind.KILL, 15, "a")
        self.inflict(Kind.KILL, 25, "b")
        self.inflict(Kind.KILL, 35, "a")
        self.assert_caught("idempotent_effects_run_at_least_once", "never started")
        self.inflict(Kind.KILL, 35, "c")
        self.assert_sound()

    def test_a_single_server_may_be_lost_three_times_too(self):
        label = self.thread.traces[-1].label
        del self.thread.traces[-2:]
        self.thread.job_claims = [JobClaim(label, None, at(seq)) for seq in (10, 20, 30, 40)]
        for seq in (15, 25, 45):
            self.inflict(Kind.KILL, seq)
        self.assert_caught("idempotent_effects_run_at_least_once", "never started")
        self.inflict(Kind.KILL, 35)
        self.assert_sound()

    def test_an_idempotent_effect_that_died_with_its_server(self):
        self.thread.traces.pop()
        self.inflict(Kind.KILL, 3.5)
        self.assert_caught("idempotent_effects_run_at_least_once", "did not run again")

    def repeat_amid_other_faults(self):
        self.thread.traces.append(trace("effect began", "sync", 5, call="sync", process="second", worker=200))
        self.inflict(Kind.KILL, 2)
        self.inflict(Kind.KILL, 4, "third")
        self.inflict(Kind.WORKER_KILL, 4, worker=101)
        self.inflict(Kind.KILL, 6)

    def test_an_idempotent_effect_that_repeats_with_no_fault_of_its_own(self):
        self.repeat_amid_other_faults()
        self.assert_caught("idempotent_effects_repeat_only_after_a_fault", "'sync'")

    def test_it_may_repeat_after_a_fault_of_its_server_worker_or_database(self):
        self.repeat_amid_other_faults()
        for fault in (Kind.LAPSE, 4), (Kind.WORKER_KILL, 4, "first", 100), (Kind.FAST_RESTART, 4, None):
            self.inflict(*fault)
            self.assert_sound()
            self.records.faults.pop()
