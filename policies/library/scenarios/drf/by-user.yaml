description: By user, a second app does not put its owner ahead of a user who holds less
policies: [drf]
settings: {drf.by-user: true}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - {name: one, user: ana, running: [{count: 4}]}
  - {name: two, user: ana, waiting: [{count: 1}]}
  - {name: other, user: bo, running: [{count: 2}], waiting: [{count: 1}]}
expect:
  - order: [other, two]
