#!/bin/sh
# npm run simulate -- [stories] [seed]
export SIMULATION_RUNS="${1:-1000}" SIMULATION_SEED="${2:-$(date +%s)}" SIMULATION_SHRINK=1
echo "Simulating $SIMULATION_RUNS stories from seed $SIMULATION_SEED"
exec vitest run test/simulation
