"""The checks of schedules."""

from fleet.records import SECOND, Schedule, ScheduleWrite

from .sound import CheckerTest


def write(at, due_at, last_run, last_status, is_held=False):
    return ScheduleWrite(round(at * SECOND), due_at * SECOND, is_held, last_run, last_status)


def run(id, created_at, ended_at):
    return {"id": id, "created_at": round(created_at * SECOND), "ended_at": round(ended_at * SECOND)}


class Schedules(CheckerTest):
    def setUp(self):
        """A tick starts a run, the next is skipped for it, and the third loses its server and is made late."""
        self.begin("schedules")
        self.writes = [
            write(1, 2, None, None),
            write(2.1, 2, None, None, is_held=True),
            write(2.3, 4, "r1", "running"),
            write(4.1, 4, "r1", "running", is_held=True),
            write(4.3, 6, "r1", "completed"),
            write(6.1, 6, "r1", "completed", is_held=True),
            write(10.1, 6, "r1", "completed"),
            write(10.2, 6, "r1", "completed", is_held=True),
            write(10.4, 12, "r2", "running"),
        ]
        self.runs = [run("r1", 2.2, 4.2), run("r2", 10.3, 11)]
        self.schedule = self.records.schedules["s"] = Schedule(11 * SECOND, self.writes, self.runs)

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_second_run_beside_the_ticks_own(self):
        self.runs.append(run("r3", 10.35, 11))
        self.assert_caught("a_tick_starts_one_run", "r3, which no tick started")

    def test_a_tick_that_was_made_twice(self):
        self.writes.insert(8, write(10.3, 6, "r3", "running"))
        self.runs.append(run("r3", 10.25, 10.28))
        self.assert_caught("a_tick_starts_one_run", "tick of 6000000 twice")

    def test_a_schedule_that_was_set_back(self):
        self.writes.append(write(10.5, 6, "r2", "running"))
        self.assert_caught("a_tick_starts_one_run", "due at 6000000 after its tick of 12000000")

    def test_a_tick_whose_run_is_lost(self):
        self.runs.pop()
        self.assert_caught("a_tick_starts_one_run", "r2, which is not stored")

    def test_a_tick_that_was_passed_over(self):
        self.writes[-1].due_at = 14 * SECOND
        self.assert_caught("no_tick_is_lost", "passed over")

    def test_a_tick_that_was_skipped_for_a_run_that_had_ended(self):
        self.writes[3].last_status = "completed"
        self.assert_caught("no_tick_is_lost", "skipped its tick of 4000000")

    def test_a_restart_that_forgets_the_missed_ticks(self):
        self.writes.append(write(15, 16, "r2", "running"))
        self.assert_caught("no_tick_is_lost", "skipped its tick of 12000000")

    def test_a_tick_that_failed(self):
        self.writes[4].error = "no such route"
        self.assert_caught("no_tick_is_lost", "no such route")

    def test_a_schedule_that_was_never_stored(self):
        self.records.schedules["other"] = Schedule()
        self.assert_caught("no_tick_is_lost", "never stored")

    def test_a_tick_outside_the_timetable(self):
        self.writes[0].due_at = self.writes[1].due_at = SECOND
        self.assert_caught("runs_start_only_when_due", "not in its timetable")

    def test_a_run_that_started_early(self):
        self.runs[0]["created_at"] = 2 * SECOND - 1
        self.assert_caught("runs_start_only_when_due", "was not due")

    def test_a_run_after_the_removal(self):
        self.schedule.removed_at = 10 * SECOND
        self.assert_caught("runs_start_only_when_due", "after its removal")

    def test_a_run_beside_the_last_one(self):
        self.runs[0]["ended_at"] = 11 * SECOND
        self.assert_caught("runs_start_only_when_due", "while r1 was running")

    def test_a_schedule_that_stays(self):
        self.schedule.is_stored = True
        self.assert_caught("removed_schedules_are_gone", "s is still stored")
