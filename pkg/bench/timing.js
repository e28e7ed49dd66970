export const percentile = (times, share) =>
  times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
