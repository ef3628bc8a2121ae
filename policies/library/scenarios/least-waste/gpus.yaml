description: A request for a GPU takes the one container that has one, and no younger one
policies: [least-waste]
settings:
  least-waste.patience: 0
  yarn.resource-types: yarn.io/gpu
  yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 16Gi, vcores: 16, gpu: 2}}]
apps:
  - name: train
    queue: batch
    running:
      - {name: oldest, resources: {gpu: 1}, age: 2h}
      - {name: old, resources: {gpu: 1}, age: 1h}
      - {name: plain, count: 10, age: 1s}
  - {name: serve, queue: web, waiting: [{resources: {gpu: 1}}]}
expect:
  - {kill: train/old}
  - {warn: any, count: 1}
  - {start: serve}
