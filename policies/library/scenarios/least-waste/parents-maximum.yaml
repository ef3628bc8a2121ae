description: The cluster has room but the parent is at its maximum, so a sibling gives way, on any nodes
policies: [least-waste]
queues: {lab: {capacity: 25, maximum-capacity: 25}, lab.x: 50, lab.y: 50, idle: 75}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 4, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - name: sibling
    queue: x
    running:
      - {name: old, count: 2, age: 1h, node: n1}
      - {age: 9s, node: n2}
      - {age: 9s, node: n3}
  - {name: owner, queue: y, waiting: [{resources: {memory: 2Gi}}]}
expect:
  - {kill: sibling, count: 2}
  - never: {warn: sibling/old}
  - {start: owner}
