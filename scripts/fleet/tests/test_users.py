"""The checks that users are kept apart."""

from fleet.features.users import Listing, Try
from fleet.records import Sighting

from .sound import USER, CheckerTest, message, store, trace


class Users(CheckerTest):
    def setUp(self):
        self.begin("users")
        store(self.thread, [message("assistant", f"hello says-{USER}.")])
        self.thread.notes += [Try("GET /a", 403), Try("GET /b", 404), Listing("GET /api/threads", [USER])]
        self.thread.traces.append(trace("charge", "charge 0", 1))

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_stranger_who_got_in(self):
        self.thread.notes.append(Try("GET /c", 200))
        self.assert_caught("strangers_are_refused", "200 for GET /c")

    def test_a_listing_of_another_users_threads(self):
        self.thread.notes.append(Listing("GET /api/runs", [USER, "bob"]))
        self.assert_caught("listings_show_only_the_callers_own", "['bob']")

    def test_a_thread_that_changed_hands(self):
        self.thread.owner = "bob"
        self.assert_caught("threads_stay_with_their_user", "belongs to")

    def test_code_that_ran_as_another_user(self):
        self.thread.traces[0].user = "bob"
        self.assert_caught("threads_stay_with_their_user", "ran as")

    def test_another_users_words_in_the_history(self):
        self.insert(2, *message("user", "intrusion says-bob."))
        self.assert_caught("threads_stay_with_their_user", "holds the words")

    def test_another_users_words_in_a_stream(self):
        self.thread.diary.seen.append(Sighting("a0 chat says-bob.", "WebSocket", whole=False))
        self.assert_caught("threads_stay_with_their_user", "viewers saw")
