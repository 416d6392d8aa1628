import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["src/map/page/*.js", "tests/map/*.js"], languageOptions: { globals: globals.browser } },
];
