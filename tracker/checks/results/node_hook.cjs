// Node loads this in each process of a gate. If that is Jest or Vitest, it is asked for a report.
// It is plain enough for any version of Node.
const fs = require("fs");

const folder = process.env.TRACKER_RESULTS;
const runner = (/node_modules.*\/(jest|vitest)(\.m?js)?$/.exec(process.argv[1]) || [])[1];
const has = (pattern) => process.argv.slice(2).some((word) => pattern.test(word));
const isBusy = has(/^(--(json|outputFile|version|help|list|showConfig|clearCache)|--$|list$|bench$)/);

if (folder && runner && !isBusy) {
  const name = `${folder}/node-${Date.now()}-${process.pid}`;
  // A test may start a runner of its own, whose results are not the project's.
  delete process.env.TRACKER_RESULTS;
  fs.writeFileSync(`${name}.began`, "");
  if (runner === "jest") {
    process.argv.push("--json", `--outputFile=${name}.json`);
  } else {
    if (!has(/^--reporter/)) process.argv.push("--reporter=default");
    process.argv.push("--reporter=json", `--outputFile.json=${name}.json`);
  }
}
