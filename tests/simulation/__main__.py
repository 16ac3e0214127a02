import argparse
import time

from tests.simulation.seeds import play, quickly

parser = argparse.ArgumentParser("python -m tests.simulation", description="Simulate dispatch and recovery.")
parser.add_argument("--seeds", type=int, default=1000, help="how many to play")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--trace", action="store_true", help="print how each step ends")
options = parser.parse_args()

began = time.process_time()
with quickly():
    seen = play(range(options.first, options.first + options.seeds), print if options.trace else None)
seconds = time.process_time() - began

for (step, ending), count in sorted(seen.items(), key=str):
    print(f"{count:9,} {step}: {ending}")
print(f"{options.seeds:,} seeds passed, in {1000 * seconds / max(options.seeds, 1):.1f} ms of CPU each.")
