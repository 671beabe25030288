"""The forms in which programs keep a pointer."""
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Link:
    """In the texts, $ is the target's type, # the link's own type, and @ a pointer or a link."""
    name: str
    definition: str = "$ *#"
    encoding: str = "@"
    decoding: str = "@"
    bias: int = 0  # How many elements the link lies before its target.
    own_type: str = ""
    target: str = ""

    def spell(self, text: str, operand: str = "") -> str:
        return text.replace("$", self.target).replace("#", self.own_type).replace("@", operand)

    def typedef(self) -> str:
        return f"typedef {self.spell(self.definition)};"

    def to(self, pointer: str) -> str:
        encoded = self.spell(self.encoding, f"({pointer})")
        return f"({encoded} - {self.bias})" if self.bias else encoded

    def follow(self, link: str) -> str:
        decoded = self.spell(self.decoding, link)
        return f"({decoded} + {self.bias})" if self.bias else f"({decoded})"

    def element(self, link: str, index: str) -> str:
        return f"({self.spell(self.decoding, link)})[{index}{f' + {self.bias}' * bool(self.bias)}]"


def link_forms(random: Random, anchor: str, is_aligned: bool) -> list[Link]:
    """With repeats for the likelier ones. `anchor` is the address of some other object."""
    tag, origin = random.randint(1, 3), f"(uintptr_t){anchor}"
    packed = Link("packed", f"struct __attribute__((packed)) {{ char tag[{tag}]; $ *pointer; }} #",
                  "(#){{1}, @}", "@.pointer")
    low_tags = [
        Link("low-tagged", "$ *#", f"($ *)((uintptr_t)@ | {tag})", "($ *)((uintptr_t)@ & ~3ul)"),
        Link("low-tagged integer", "uintptr_t #", f"((uintptr_t)@ + {tag})", "($ *)(@ & ~3ul)")]
    return [
        *[Link("plain")] * 5, *[Link("one-based", bias=1)] * 3, packed, packed,
        *low_tags * is_aligned,
        Link("far before", bias=random.choice([20, 1000])),
        Link("far after", bias=-random.choice([20, 1000, 400000])),
        Link("integer", "uintptr_t #", "(uintptr_t)@", "($ *)@"),
        Link("high-tagged", "$ *#", f"($ *)((uintptr_t)@ | {tag}ul << {random.choice([48, 62])})",
             "($ *)((uintptr_t)@ << 16 >> 16)"),
        random.choice([
            Link("difference", "long #", f"(long)((uintptr_t)@ - {origin})",
                 f"($ *)({origin} + @)"),
            Link("xor-masked", "uintptr_t #", f"((uintptr_t)@ ^ {origin})",
                 f"($ *)(@ ^ {origin})")])]
