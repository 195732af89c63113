"""Every number that a comparison depends on. A term weighs 1 if it is nowhere else, and less the commoner it is."""

CHARACTER_WEIGHT = 0.35
PAIR_WEIGHT = 0.25
SIGN_WEIGHT = 0.1
# A term that this many lines have is as common as any can be, and a search does not follow it.
COMMON = 100
# Single Chinese characters are not indexed, and are taken to be on one line in this many.
CHARACTER_RARITY = 100
# A few lines say little about what is rare, so a workspace is taken to have this many at least.
FEWEST_LINES = 200
# From this size to ten times it, ever more lines resemble any fact by chance.
UNCROWDED_LINES = 60

# A search looks at this many places, each with this share of the fact on its own line.
CANDIDATES = 4
WORTH_A_LOOK = 0.2
# What a term counts for if only a line this near has it.
REACH = 2
NEARBY_FRESH = 0.5
NEARBY_OLD = 0.3
# A word of this many letters can be the short form of another.
SHORTEST_FORM = 3

# How much of a fact's weight a place must have to count as saying it: in a rewrite, in older text, and where a change
# is too small to be a rewrite or overwrote a log.
SAYS_IT = 0.35
IN_OLD_TEXT = 0.35
IN_UNRELATED_TEXT = 0.6
LONE_IN_OLD_TEXT = 0.8
# For the neighbours of a fact, older text counts this much less than a rewrite.
IF_OLD = 0.15
LONE_FACTS = 3
# A run of at most this many removed facts was edited, not rewritten.
SMALL_EDIT = 3
IF_CROWDED = 0.2
IF_CROWDED_OLD = 0.3
# Facts are kept or lost in runs. A true match has the same headings, and is long.
BY_NEIGHBOURS = 0.6
BY_SUBJECT = 0.1
BY_LENGTH = 0.1
# In a small workspace, a fact with a clause of its own gets this much more.
BY_HEIR = 0.3
# The new words of a clause that comes from a fact count this much, up to this many for each old word that it has.
BY_NEW_WORDS = 1.0
NEW_PER_TAKEN = 2.0
# A clause away from a fact's place comes from it if this share of the clause does, in a change that is all rewrite.
HEIR_ELSEWHERE = 0.2
# A fact of this weight means the same under any heading, and in any day's log.
ANY_PLACE = 2.0
ANY_DAY = 2.0

# An update keeps this much of the wording: anywhere, or in the old fact's very place.
SAME_WORDING = 0.75
SAME_WORDING_IN_PLACE = 0.45
# Two clauses that share this much say the same, or its opposite.
SAME_CLAUSE = 0.6

# A part of a fact is gone when less than this share of it is found, and is said elsewhere when more than that is.
PART_GONE = 0.25
PART_ELSEWHERE = 0.5
LIGHTEST_PART = 0.7
LIGHTEST_RULE = 0.4
# New words can stand for missing ones if they weigh this much of them.
ROOM = 0.4
# A fact was copied, not rewritten, if this much of the rest of it stands.
COPIED = 0.75

# Text replaces a passage if it has this share of its words and this share of its length. A line or two need more,
# and so do the files of facts, which are not superseded as instructions are.
SAME_TOPIC = 0.15
SAME_TOPIC_SURELY = 0.4
A_PASSAGE = 3
AS_LONG = 0.4
# A rewrite is faithful, and a passage a translation, if this share of its facts is kept or changed its script.
FAITHFUL = 0.6
# There, a clause with hardly an old word in it stands for a fact if it has this share of that fact's weight.
HARDLY_ANY = 0.1
LONG_ENOUGH = 0.3

# A later fact brings a lost one back if it has this much of it. One of this many terms needs no heading for that.
SAID_AGAIN = 0.8
SELF_STANDING = 4
# With no label, a number is the fact's value if this share of the text stands before it.
BEFORE_A_VALUE = 0.35

# A line of a draft rests on facts that have this share of it. With that share, one fact is a version of it.
SOURCED = 0.5
A_VERSION = 0.6
# A fact that is merged with others keeps this much of its wording.
CONDENSED = 0.75
# Two facts are look-alikes if they differ only in a subject of at most this many terms.
LONGEST_SUBJECT = 2
