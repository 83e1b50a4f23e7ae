"""The checks that tenants are kept apart."""

from fleet.features.tenants import Listing, Request, owners_in

from .sound import CheckerTest, message, store


class Tenants(CheckerTest):
    def setUp(self):
        self.begin("tenants")
        store(self.thread, [])
        self.thread.notes += [
            Request("umbra/alice", "acme/alice", "GET /a", 404),
            Request("umbra/root", "acme/alice", "GET /b", 403),
            Request("acme/root", "acme/alice", "GET /c", 200),
            Listing("acme/alice", "GET /api/runs", ["acme/alice"]),
            Listing("acme/root", "GET /api/runs", ["acme/alice", "acme/bob"]),
        ]

    def list_as(self, caller, page):
        self.thread.notes.append(Listing(caller, "GET /d", owners_in(page, self.records)))

    def test_a_sound_run_passes(self):
        self.assert_sound()

    def test_a_namesake_who_got_in(self):
        self.thread.notes.append(Request("alice", "acme/alice", "GET /d", 200))
        self.assert_caught("requests_stay_within_a_tenant", "alice got 200")

    def test_an_administrator_who_got_at_a_user_with_no_tenant(self):
        self.thread.notes.append(Request("acme/root", "alice", "DELETE /d", 200))
        self.assert_caught("requests_stay_within_a_tenant", "acme/root got 200")

    def test_an_administrator_who_is_shut_out_of_their_tenant(self):
        self.thread.notes.append(Request("acme/root", "acme/bob", "GET /d", 404))
        self.assert_caught("requests_stay_within_a_tenant", "acme/root got 404")

    def test_a_listing_with_another_tenants_row(self):
        self.list_as("acme/root", {"schedules": [{"id": "s", "user_id": "root", "tenant": "umbra"}]})
        self.assert_caught("listings_stay_within_a_tenant", "['umbra/root']")

    def test_a_report_with_a_namesakes_group(self):
        self.list_as("acme/alice", {"groups": [{"user": "alice", "tenant": None}], "next_cursor": None})
        self.assert_caught("listings_stay_within_a_tenant", "['alice']")

    def test_a_listing_that_passes_a_namesakes_thread_off_as_the_callers(self):
        self.list_as("acme/alice", {"threads": [{"id": "t", "user_id": "alice", "tenant": "acme"}]})
        self.assert_caught("listings_stay_within_a_tenant", "['alice']")

    def test_a_listing_with_a_namesakes_words(self):
        self.list_as("acme/alice", {"threads": [{"first_message_preview": "chat says-umbra/alice."}]})
        self.assert_caught("listings_stay_within_a_tenant", "['umbra/alice']")

    def test_a_preview_that_is_cut_short_names_nobody(self):
        self.list_as("acme/alice", {"threads": [{"first_message_preview": "chat says-acme/al…"}]})
        self.assert_sound()

    def test_a_thread_that_moved_to_a_namesake(self):
        self.thread.owner = "acme/alice"
        self.assert_caught("threads_stay_with_their_user", "belongs to")

    def test_a_namesakes_words_in_the_history(self):
        self.insert(1, *message("user", "chat says-acme/alice."))
        self.assert_caught("threads_stay_with_their_user", "holds the words")
