// Calls a live server through the types generated from its document, which the test writes beside it.
import createClient from "openapi-fetch";
import type { paths } from "./service.js";

export async function call(baseUrl: string) {
  const client = createClient<paths, `application/${string}json`>({ baseUrl });
  const params = { path: { name: "college" } } as const;
  const row = { gpa: 3.5, sat: null, region: "Süd" } as const;

  const one = await client.POST("/models/{name}/predict", { params, body: row });
  const many = await client.POST("/models/{name}/predict/batch", { params, body: { rows: [row] } });
  const total = await client.POST("/models/{name}/forecast", { params, body: { rows: [row] } });
  const boundary = await client.POST("/models/{name}/boundary", { params, body: { x: "gpa" } });
  const tensors = await client.POST("/v2/models/{name}/infer", {
    params,
    body: {
      inputs: [
        { name: "gpa", shape: [1], datatype: "FP64", data: [3.5] },
        { name: "region", shape: [1, 1], datatype: "BYTES", data: [["Süd"]] },
      ],
    },
  });
  // @ts-expect-error: a misspelt level must not compile
  const wrong = await client.POST("/predict", { body: { gpa: 3.5, region: "Nort" } });

  return {
    probabilities: [
      one.data?.probability,
      many.data?.predictions[0].probability,
      total.data?.expected,
      tensors.data?.outputs[0].data?.[0],
    ],
    axis: boundary.data?.x,
    refusal: wrong.error?.code,
  };
}
