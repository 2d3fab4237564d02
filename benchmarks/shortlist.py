"""How much of a full scan's nearest records the shortlist by signs keeps, on the embeddings of a real store.

    python benchmarks/shortlist.py STORE

The queries are 300 of its titles. It is measured as it is in that store, and cut to the share that it has at 100,000.
"""

import random
import sys
from unittest.mock import patch

import numpy as np

from incident_memory import IncidentMemory
from incident_memory.search.index import signs
from incident_memory.search.index.arrays import unit
from incident_memory.search.ranking.candidates import CANDIDATES

with IncidentMemory(sys.argv[1], if_missing="refuse") as memory:
    memory.searches.prepare()
    engine = memory.searches._engine
    index = engine.incidents.latest().compacted()
    gists = index.base.gists
    titles = [memory.incidents.get(index.id_at(row)).title for row in random.Random(1).sample(range(len(gists)), 300)]
    vectors = [unit(engine.model.get().embed(title) - gists.mean(axis=0)) for title in titles]
for name, length in (("As it is", signs._FULL_SHORTLIST), ("As at 100,000", len(gists) // 100)):
    with patch.multiple(signs, LEAST_RECORDS=0, _FULL_SHORTLIST=length):
        stored = signs.signs_of(gists)
        kept = np.array(
            [np.isin(np.argsort(-(gists @ v))[:CANDIDATES], signs.shortlist(stored, v, index.alive)) for v in vectors]
        )
    print(f"{name}: {kept[:, :3].mean():.1%} of the nearest 3 are kept, {kept.mean():.1%} of the nearest {CANDIDATES}")
