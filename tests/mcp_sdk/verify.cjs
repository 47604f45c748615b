// The official TypeScript SDK's client asks `agent mcp` for the proof, and prints its progress.

const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main(agent) {
  const client = new Client({ name: "verify", version: "1" });
  await client.connect(new StdioClientTransport({ command: agent, args: ["mcp"], env: process.env }));
  try {
    const onprogress = ({ message }) => console.log("progress:", message);
    const options = { onprogress, resetTimeoutOnProgress: true };
    const result = await client.callTool({ name: "verify", arguments: {} }, undefined, options);
    console.log("status:", result.structuredContent.status);
  } finally {
    await client.close();
  }
}

main(process.argv[2]);
