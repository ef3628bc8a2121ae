description: The queue that uses the least of its guarantee is served first, though it holds more
queues: {small: 20, large: 80}
nodes:
  - {resources: {memory: 20Gi, vcores: 20}}
apps:
  - {name: half, queue: small, running: [{count: 2}], waiting: [{count: 1}]}
  - {name: quarter, queue: large, running: [{count: 4}], waiting: [{count: 1}]}
expect:
  - order: [quarter, half]
