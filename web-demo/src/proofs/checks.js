export { Checker } from '#pkg/client/checker.js';
export { default as init } from '#pkg/generated/verifier.js';
export { verifyPost } from '#pkg/verify/post.js';
export { verifyAuthor, verifyProof } from '#pkg/verify/proof.js';
