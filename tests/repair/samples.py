"""One memory file, and the ways in which tools damage it."""

from itertools import count

MEMORY = """\
# Memory

## People
- The accountant is Søren Müller
- 房东周三来收钥匙，别忘了。
- Бухгалтер работает по средам

## Servers
- Staging Postgres listens on port 5544
- Scripts live in C:\\tools\\nightly, and end their lines with `\\n`
- Rent is €950 a month
"""
FRONT = "---\nname: Freeze\ndescription: No merges after 12 March\ntype: project\n---\n"
TOPIC = FRONT + "\nHotfixes need approval from Priya.\n"
ENTRIES = "The server is called larch.\n§\nRules:\n1. Ask first.\n2. Be brief.\n§\nThe printer is in the hall."


def numbered(form):
    return "".join(form.format(number, line) for number, line in enumerate(MEMORY.splitlines(True), 1))


def misread(encoding, text=MEMORY):
    return text.encode().decode(encoding, "replace")


def cut_inside_a_letter():
    return MEMORY.encode()[: MEMORY.encode().index("钥".encode()) + 2]


# The kind of damage, the healthy text, and the damaged one.
DAMAGED = {
    "one escaped line": ("escaped-newlines", MEMORY, MEMORY.replace("\n", "\\n")),
    "an escaped section": ("escaped-newlines", MEMORY, MEMORY.replace("Servers\n", "Servers\\n")),
    "arrows": ("line-numbers", MEMORY, numbered("{:6}→{}")),
    "cat -n": ("line-numbers", MEMORY, numbered("{:6}\t{}")),
    "bars": ("line-numbers", MEMORY, numbered("{:4}|{}")),
    "colons": ("line-numbers", MEMORY, numbered("{}: {}")),
    **{name: ("mojibake", MEMORY, misread(name)) for name in ("latin-1", "cp1252", "cp1251", "gbk", "cp932")},
    "question marks": ("mojibake", MEMORY, MEMORY.encode("ascii", "replace")),
    "a stray byte": ("bad-bytes", MEMORY, MEMORY.encode().replace("ø".encode(), b"\xf8")),
    "a replacement character": ("bad-bytes", MEMORY, MEMORY.replace("€", "\ufffd")),
    "a tail of zeros": ("bad-bytes", MEMORY, MEMORY + "\0" * 512),
    "UTF-16": ("encoding", MEMORY, MEMORY.encode("utf-16")),
    "a conflict": ("conflict", MEMORY, MEMORY.replace("- Rent", "<<<<<<< HEAD\n- Rent") + "=======\n>>>>>>> main\n"),
    "a lone marker": ("conflict", MEMORY, MEMORY + ">>>>>>> main\n"),
    "cut in a value": ("cut", MEMORY, MEMORY[: MEMORY.index("44")]),
    "cut in the last line": ("cut", MEMORY, MEMORY[:-4]),
    "cut in a letter": ("cut", MEMORY, cut_inside_a_letter()),
    "twice": ("doubled", MEMORY, MEMORY * 2),
    "three times": ("doubled", MEMORY, MEMORY * 3),
    "twice without its title": ("doubled", MEMORY, MEMORY + MEMORY.partition("\n\n")[2]),
    "front matter not closed": ("front-matter", TOPIC, TOPIC.replace("project\n---", "project")),
    "front matter not opened": ("front-matter", TOPIC, TOPIC[4:]),
    "front matter pushed down": ("front-matter", TOPIC, "\n" + TOPIC),
    "front matter stripped": ("front-matter", TOPIC, TOPIC.partition("\n\n")[2]),
    "an empty entry": ("separators", ENTRIES, ENTRIES.replace("§", "§\n§", 1)),
    "a glued separator": ("separators", ENTRIES, ENTRIES.replace(".\n§", ". §", 1)),
    "a last separator": ("separators", ENTRIES, ENTRIES + "\n§\n"),
    "no separators": ("separators", ENTRIES, ENTRIES.replace("§\n", "")),
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def memory_file(chance, serial=None):
    """A file with every kind of block, in which no two facts are alike."""
    serial = serial or count(1)

    def name():
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aiou") for _ in range(4))

    def fact():
        verb = chance.choice(["listens on port", "is billed at", "keeps locker", "owns badge"])
        return f"{name().title()} {name()} {verb} {4000 + 7 * next(serial)}"

    def some(make):
        return "".join(make() for _ in range(chance.randint(1, 3)))

    shapes = [
        lambda: some(lambda: f"- {fact()}\n"),
        lambda: f"- {fact()}\n" + some(lambda: f"  - {fact()}\n"),
        lambda: f"- {fact()} and {fact()};\n  never {name()} {name()}.\n",
        lambda: f"{name().title()} {name()}:\n" + some(lambda: f"- {fact()}\n"),
        lambda: f"{fact()}. {fact()}.\n",
        lambda: f"| {name()} | {name()} |\n|---|---|\n" + some(lambda: f"| {name()} | {fact()} |\n"),
        lambda: "```sh\n" + some(lambda: f"ssh -p {4000 + 7 * next(serial)} {name()}\n") + "```\n",
    ]
    front = f"---\nname: {name()}\ndescription: {fact()}\n---\n\n" * (chance.random() < 0.3)
    gap = chance.choice(["", "\n"])

    def section():
        return f"\n{chance.choice(['##', '###'])} {name().title()}\n{gap}" + some(
            lambda: chance.choice(shapes)() + "\n"
        ).removesuffix("\n")

    return f"{front}# Memory\n{some(section)}{section()}"
