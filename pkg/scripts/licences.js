import { readFileSync } from 'node:fs';

/** The name, version and licence of each package that has code in these chunks of a bundle. */
export function licences(chunks) {
  const ids = chunks.flatMap(({ moduleIds = [] }) => moduleIds);
  const folders = ids.flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, 'utf8')}`;
  });
  return notices.join('\n\n');
}
