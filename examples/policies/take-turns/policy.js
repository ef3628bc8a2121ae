import { period, policy } from "./heddle-sdk/javascript/index.js";

export default policy({
  summary: "Serves first the user who has held the least of the cluster lately.",
  settings: {
    halfLife: period("1h", "How quickly past usage is forgotten."),
    refresh: period("30s", "How often users are ranked again."),
  },

  needs: ({ halfLife }) => ({ byUser: true, halfLife, usage: false, demand: false, startedReservations: false }),

  userKey(user, cluster, { halfLife, refresh }) {
    const held = cluster.pastUsage({ tag: "user", val: user.id }, halfLife);
    return { parts: [held / user.weight], expires: cluster.now() + refresh };
  },

  appKey: (app) => [-app.priority],
});
