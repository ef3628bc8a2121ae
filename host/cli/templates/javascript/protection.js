import { period, policy, unsavedWork } from "./heddle-sdk/javascript/index.js";

export default policy({
  summary: "Spares containers that would lose too much work.",
  settings: { mostLost: period("30m", "The most running time that one kill may destroy.") },

  protects(container, cluster, { mostLost }) {
    return unsavedWork(container, cluster.now()) > mostLost;
  },
});
