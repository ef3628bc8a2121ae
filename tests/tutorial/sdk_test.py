"""The Python SDK, outside the sandbox. settings.json says what text means in every language; null is a refusal."""

import json
import unittest
from pathlib import Path

from heddle import Container, Protection, Resources, Scale, minus, period, setting
from wit_world.imports.types import Overview


class Sample(Protection):
    number: float = setting(1, "")
    whole: int = setting(1, "")
    flag: bool = setting(False, "")
    list = setting(["a"], "")
    bounded: float = setting(0.5, "", minimum=0, maximum=1)
    period = period("1m", "")

    def protects(self, container: Container) -> bool:
        return self.flag


def amount(memory: int, vcores: int) -> Resources:
    return Resources(memory, vcores, (0, 0, 0, 0, 0, 0))


class Sdk(unittest.TestCase):
    def test_settings_read_text_as_in_the_other_languages(self) -> None:
        for kind, cases in json.loads(Path(__file__).with_name("settings.json").read_text()).items():
            for text, meaning in cases.items():
                with self.subTest(kind=kind, text=text):
                    if meaning is None:
                        self.assertRaisesRegex(ValueError, "^expected ", Sample.__settings__[kind].parse, text)
                    else:
                        self.assertEqual(Sample.__settings__[kind].parse(text), meaning)

    def test_a_range_includes_its_ends(self) -> None:
        parse = Sample.__settings__["bounded"].parse
        self.assertEqual([parse("0"), parse("1")], [0, 1])
        self.assertRaisesRegex(ValueError, "1.5 is above 1", parse, "1.5")

    def test_an_instance_has_the_defaults(self) -> None:
        self.assertEqual((Sample().period, Sample().list), (60_000, ["a"]))

    def test_only_counted_types_are_compared(self) -> None:
        memory, both = (Scale(Overview([], counted, amount(100, 10), amount(1, 1), [])) for counted in (1, 2))
        self.assertTrue(memory.exceeds(amount(20, 1), amount(10, 5)))
        self.assertTrue(both.exceeds(amount(10, 5), amount(20, 1)))
        self.assertTrue(memory.fits(amount(10, 5), amount(20, 1)))
        self.assertFalse(both.fits(amount(10, 5), amount(20, 1)))
        self.assertEqual(minus(amount(10, 5), amount(20, 1)), amount(0, 4))


if __name__ == "__main__":
    unittest.main()
