// Packs the npm packages: the launcher, and one package for each binary given.
// Usage: node packaging/npm/pack.js OUT PLATFORM=BINARY...
import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const NAME = "stigmergy-mcp-bin";
const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

const root = path.join(import.meta.dirname, "../..");
const [out, ...binaries] = process.argv.slice(2);

/** @type {(file: string) => any} */
const readJson = (file) => JSON.parse(fs.readFileSync(path.join(root, file), "utf8"));

/**
 * @param {object} manifest
 * @param {Record<string, string>} executables the source of each file, by its name in the package
 */
function pack(manifest, executables) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "stigmergy-pack-"));
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  for (const file of ["LICENSE", "README.md"])
    fs.copyFileSync(path.join(root, file), path.join(folder, file));
  for (const [name, source] of Object.entries(executables)) {
    fs.copyFileSync(source, path.join(folder, name));
    fs.chmodSync(path.join(folder, name), 0o755);
  }
  const packed = execSync("npm pack --silent", { cwd: folder, encoding: "utf8" }).trim();
  fs.copyFileSync(path.join(folder, packed), path.join(out, packed));
  fs.rmSync(folder, { recursive: true });
  console.log(path.join(out, packed));
}

const given = binaries.map((argument) => argument.split(/=(.*)/s));
if (given.length === 0 || given.some(([platform, binary]) => !PLATFORMS.includes(platform) || !binary)) {
  console.error(`usage: pack.js OUT PLATFORM=BINARY..., where PLATFORM is one of ${PLATFORMS.join(", ")}`);
  process.exit(2);
}
fs.mkdirSync(out, { recursive: true });

const { name: mcpName, version, description } = readJson("server.json");
const common = { version, description, license: "MIT" };
for (const [platform, binary] of given) {
  const [system, cpu] = platform.split("-");
  const file = system === "win32" ? "stigmergy-mcp.exe" : "stigmergy-mcp";
  const libc = system === "linux" ? ["glibc"] : undefined;
  pack(
    { name: `${NAME}-${platform}`, ...common, os: [system], cpu: [cpu], libc, preferUnplugged: true },
    { [file]: binary },
  );
}
pack(
  {
    name: NAME,
    ...common,
    mcpName,
    type: "module",
    bin: { "stigmergy-mcp": "launcher.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`${NAME}-${platform}`, version])),
  },
  { "launcher.js": path.join(import.meta.dirname, "launcher.js") },
);
