"""Every number that a comparison depends on. A term weighs 1 if it is nowhere else, and less the commoner it is."""

# Weights.
CHARACTER_WEIGHT, PAIR_WEIGHT, SIGN_WEIGHT = 0.35, 0.25, 0.1
# A term that this many lines have is as common as any can be, and a search does not follow it.
COMMON = 200
# A workspace is taken to have this many lines at least, since a few say little about what is rare.
FEWEST_LINES = 200

# How much of a fact's weight a place must have to count as saying it.
SAYS_IT = 0.45
# The bar rises for text that the change did not write, in a crowded workspace, and where a change is too small to be
# a rewrite.
IF_OLD, IF_CROWDED, IF_LONE = 0.15, 0.1, 0.15
UNCROWDED_LINES, LONE_FACTS = 60, 3
# Facts are kept or lost in runs. A true match has the same headings, is long, and says little else.
BY_NEIGHBOURS, BY_SUBJECT, BY_LENGTH, BY_FIT = 0.6, 0.2, 0.1, 0.1
# What a term counts for if only a line nearby has it, or only another form of the word.
NEARBY_FRESH, NEARBY_OLD, REACH = 0.8, 0.5, 2
CANDIDATES, WORTH_A_LOOK = 5, 0.3

# An update keeps this much of the wording: anywhere, or in the old fact's very place.
SAME_WORDING, SAME_WORDING_IN_PLACE = 0.75, 0.45
# Two clauses that share this much say the same, or its opposite.
SAME_CLAUSE = 0.6

# A part of a fact is gone when less than this share of it is found, and is said elsewhere when more than that is.
PART_GONE, PART_ELSEWHERE = 0.25, 0.5
LIGHTEST_PART, LIGHTEST_RULE = 0.7, 0.4
# New words can stand for missing ones if they weigh this much of them.
ROOM = 0.4
# A fact was copied, not rewritten, if this much of the rest of it stands.
COPIED = 0.75

# A rewrite is faithful if it keeps this share of the facts around.
FAITHFUL = 0.65
# Text replaces a passage if it has this share of its words, and this share of its length.
SAME_TOPIC, AS_LONG = 0.2, 0.4
# Single Chinese characters are not indexed, and are taken to be on this many lines.
CHARACTER_COUNT = 10

# A later fact brings a lost one back if it has this much of it. One of this many terms means the same under any heading.
SAID_AGAIN, SELF_STANDING = 0.8, 4
