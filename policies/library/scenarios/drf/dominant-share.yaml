description: The app that holds half of the vcores is richer than the one with a quarter of the memory
policies: [drf]
settings:
  yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
nodes: [{resources: {memory: 16Gi, vcores: 8}}]
apps:
  - {name: cpu, running: [{resources: {memory: 1Gi, vcores: 4}}], waiting: [{count: 1}]}
  - {name: ram, running: [{resources: {memory: 4Gi, vcores: 1}}], waiting: [{count: 1}]}
expect:
  - order: [ram, cpu]
