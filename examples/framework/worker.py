"""worker.py FROM TO FOUND PAUSE: counts primes. Each line that it prints is a FROM and a FOUND to go on from."""

import math
import sys
import time

STEP = 10_000


def is_prime(number: int) -> bool:
    return number > 1 and all(number % divisor for divisor in range(2, math.isqrt(number) + 1))


start, end, found = map(int, sys.argv[1:4])
for low in range(start, end, STEP):
    high = min(low + STEP, end)
    found += sum(map(is_prime, range(low, high)))
    print(high, found, flush=True)
    time.sleep(float(sys.argv[4]))
