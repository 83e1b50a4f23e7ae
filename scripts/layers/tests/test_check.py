import unittest

from layers.check import violations

ORDER = ["top", "middle", "bottom"]


def found(name, text, **others):
    return violations({name: text, **{f"{path}.rs": text for path, text in others.items()}}, ORDER, "top")


class Imports(unittest.TestCase):
    def test_downward_and_own_imports_pass(self):
        text = "use crate::{\n    bottom::{A, b::{C as _, D},\n},\n    middle::E,\n};\nuse super::{F, g::H};"
        self.assertEqual(found("middle/x.rs", text), [])

    def test_an_upward_import_fails_however_it_is_written(self):
        for text in [
            "use crate::top::A;",
            "use crate::{bottom::{A, B}, top::C};",
            "use super::super::top::A;",
            "fn f() { crate::top::g() }",
        ]:
            self.assertEqual(
                found("middle/x.rs", text), ["middle/x.rs: `middle` must not use `top`, which stands above it"]
            )

    def test_super_in_a_folder_s_own_file_is_the_root(self):
        self.assertEqual(len(found("middle/mod.rs", "use super::top::A;")), 1)

    def test_a_name_from_the_root_hides_its_module_and_fails(self):
        self.assertEqual(found("bottom.rs", "use crate::A;"), ["bottom.rs: name the module that `A` comes from"])

    def test_comments_strings_and_unit_tests_do_not_count(self):
        text = '// crate::top::A\nconst A: &str = "crate::top::A";\nmod tests {\n    use crate::top::A;\n}'
        self.assertEqual(found("bottom.rs", text), [])

    def test_a_module_that_is_not_in_the_order_fails(self):
        self.assertEqual(found("new/mod.rs", ""), ["new/mod.rs: its module is not in the order"])

    def test_folders_that_stand_apart_do_not_use_each_other(self):
        self.assertEqual(found("top/a/x.rs", "use crate::top::{Shared, a::y::Z};"), [])
        for text in ["use crate::top::b::Z;", "use super::super::b::Z;"]:
            self.assertEqual(found("top/a/x.rs", text), ["top/a/x.rs: `a` must not use `b`, which stands beside it"])

    def test_a_call_to_a_method_that_was_added_above_fails(self):
        middle = "impl Thing {\n    pub(crate) async fn wake(&self) {}\n}"
        self.assertEqual(
            found("bottom.rs", "struct Thing;\nfn f(thing: Thing) { thing.wake(); }", middle=middle),
            ["bottom.rs: `wake` is defined in middle.rs, which stands above it"],
        )
