import js from "@eslint/js";

export default [
  { ignores: ["**/build/", "**/heddle-sdk/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] } },
];
