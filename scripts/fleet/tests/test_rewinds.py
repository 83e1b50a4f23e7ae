"""The checks of edits and regenerations."""

from fleet.features.rewinds import OTHER_READS, WHOLE_READS, Turn
from fleet.records import Attempt

from .sound import CheckerTest, acknowledge_run, at, message, reply, segment, store

KEPT, REWOUND, NEW = ["one w", "a1 one w"], ["typo w", "a2 typo w"], ["two w", "a3 two w"]


def turn(run, texts):
    return segment(run, message("user", texts[0]), reply(texts[1]))


class Rewinds(CheckerTest):
    def setUp(self):
        """The second of two turns is edited, which empties positions 5 to 8."""
        self.begin("rewinds")
        store(self.thread, [*turn("r1", KEPT), *turn("r2", REWOUND), ("rewound", {"from": 5}), *turn("r3", NEW)])
        self.removed = self.thread.history[4:8]
        del self.thread.history[4:8]
        self.edit = Turn("edit", KEPT, *NEW, meanwhile=KEPT + REWOUND, searches={"typo": False, "a1": True})
        self.edit.reads = {"messages": KEPT + NEW, WHOLE_READS[0]: sorted(KEPT + NEW), OTHER_READS[0]: NEW[1:]}
        for number, it in enumerate([Turn("message", [], *KEPT), Turn("message", KEPT, *REWOUND), self.edit], start=1):
            self.thread.notes.append(it)
            acknowledge_run(self.thread, {}, it.reply, f"r{number}")
            tag = f"a{number}"
            self.records.attempts[tag] = Attempt(tag, "first", at(number), it.question, it.reply, given=it.prompt)

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_new_run_with_no_rewind(self):
        self.thread.history[4:5] = self.removed
        self.renumber(self.thread)
        self.assert_caught("a_rewind_is_whole", "'typo w'")

    def test_a_rewind_with_no_new_run(self):
        del self.thread.history[5:], self.thread.runs[2]
        self.assert_caught("a_rewind_is_whole", "but it has ['r1', 'r2']")

    def test_a_request_that_took_effect_twice(self):
        self.thread.runs.insert(2, self.thread.runs[1] | {"id": "again"})
        self.assert_caught("a_rewind_is_whole", "'again'")

    def test_a_rewind_that_went_too_far_back(self):
        del self.thread.history[:4]
        self.assert_caught("segments_do_not_interleave", "entry 9 is at position 1")
        self.thread.history[0].body["from"] = 1
        self.assert_caught("a_rewind_is_whole", f"but holds {NEW}")

    def test_a_rewind_does_not_excuse_a_later_run_that_is_missing(self):
        del self.thread.history[5:]
        self.assert_caught("every_run_ends_with_a_cause", "r3 is completed, but its history ends with None")
        self.assert_caught("acknowledged_runs_are_kept", "['r1', 'r3'] were acknowledged")

    def test_a_read_beside_a_rewind_sees_all_of_it_or_none(self):
        for self.edit.meanwhile in (KEPT + NEW[:1], KEPT + NEW):
            self.assert_sound()
        for self.edit.meanwhile in (KEPT, KEPT + REWOUND + NEW[:1], [*KEPT, NEW[0], REWOUND[1]]):
            self.assert_caught("no_read_sees_half_a_rewind", f"gave {self.edit.meanwhile}")

    def test_a_preview_that_was_rewound(self):
        self.edit.reads[OTHER_READS[0]] = REWOUND[1:]
        self.assert_caught("reads_hold_nothing_rewound", "a2 typo w")

    def test_a_read_that_lacks_a_turn(self):
        self.edit.reads[WHOLE_READS[0]] = NEW
        self.assert_caught("reads_hold_nothing_rewound", "and not")

    def test_a_search_that_finds_a_rewound_word(self):
        self.edit.searches["typo"] = True
        self.assert_caught("searches_find_only_what_is_there", "typo found")

    def test_a_search_that_misses_a_word_that_is_kept(self):
        self.edit.searches["a1"] = False
        self.assert_caught("searches_find_only_what_is_there", "a1 missed")

    def test_a_model_that_is_given_the_rewound_turn(self):
        self.records.attempts["a3"].given = KEPT + REWOUND + NEW[:1]
        self.assert_caught("the_model_gets_nothing_rewound", "typo w")
