"""Write contextguard/loss/stock.txt from folders of workspace templates: stock.py FOLDER...

OpenClaw's npm package has them in docs/reference/templates. Give that folder from several releases.
"""

import sys
from pathlib import Path

from contextguard.facts.fact import parse_facts
from contextguard.loss import boards

NAMES = ("AGENTS", "BOOTSTRAP", "HEARTBEAT", "IDENTITY", "SOUL", "TOOLS", "USER")
files = [file for folder in sys.argv[1:] for name in NAMES for file in Path(folder).glob(f"{name}.md")]
facts = [fact for file in files for fact in parse_facts(file.name, file.read_text())]
hashes = sorted({f"{boards.stock_hash(fact):08x}" for fact in facts if fact.block.kind != "field"})
rows = [" ".join(hashes[start : start + 12]) for start in range(0, len(hashes), 12)]
title = "# CRC-32 of each statement in OpenClaw's workspace templates. scripts/stock.py writes this file."
Path(boards.__file__).with_name("stock.txt").write_text("\n".join([title, *rows, ""]))
