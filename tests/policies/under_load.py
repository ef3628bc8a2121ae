#!/usr/bin/env python3
"""least-waste against the default on a public trace: under_load.py alibaba|swf TRACE COMPRESS UNTIL

The exit code is 1 if it loses more work, or if apps wait longer on average.
"""

import json
import sys

from runs import CS, heddle

FOUR_QUEUES = ["root.queues=a,b,c,d", "user-limit-factor=-1", *(f"root.{name}.capacity=25" for name in "abcd")]
FITTINGS = {
    "alibaba": ["--nodes", "32", "--node-size", "memory=768Gi,vcores=128,gpu=8", "--make-queues", "group"],
    "swf": ["--spread", "user", *(f"--set={CS}{setting}" for setting in FOUR_QUEUES)],
}


def main(kind: str, trace: str, compress: str, until: str) -> bool:
    command, totals = ["simulate", trace, *FITTINGS[kind], "--compress", compress, "--until", until, "--json"], []
    for policy in ["capacity", "least-waste"]:
        total = json.loads(heddle(*command, "--policy", policy))["total"]
        waits = ", ".join(f"{name} {total[f'wait_{name}_seconds']:.0f} s" for name in ["mean", "median", "p95"])
        print(f"{policy}: {total['kills']} kills lose {total['lost_gib_hours']:.0f} GiB-hours; waits: {waits}")
        totals.append(total)
    return all(totals[1][figure] <= totals[0][figure] for figure in ["lost_gib_hours", "wait_mean_seconds"])


if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in FITTINGS:
        sys.exit(__doc__)
    sys.exit(not main(*sys.argv[1:]))
