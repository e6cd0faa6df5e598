// What a file's name says about whether a person would read it.

const LOCK_FILE =
  /(^|\/)([^/]+\.lockb?|(package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go\.sum|Package\.resolved|gradle\.lockfile)$/;
const GENERATED = /\.(min\.(js|css)|map|snap|pb\.go|generated\.\w+)$|(^|\/)(generated|__generated__|__snapshots__)\//;
const OUTPUT_FOLDER = /(^|\/)(dist|vendor)\//;
/** Among the sources, `vendor/` is as likely to be about vendors. */
const SOURCE_FOLDER = /(^|\/)(src|app|lib|internal|pkg|tests?)\//;

const BINARY_FORMATS = [
  'png jpe?g gif webp avif heic bmp tiff? ico icns psd sketch fig glb blend',
  'woff2? ttf otf eot mp[34] m4[av] wav ogg flac webm mov avi mkv',
  'pdf docx? xlsx? pptx? od[tsp] zip t?gz bz2 xz zst br 7z tar jar whl bundle',
  'wasm so dylib dll exe o a class pyc mo bin dat db sqlite3? parquet npy npz pkl onnx der p12 jks keystore',
];
const BINARY_FORMAT = new RegExp(`\\.(${BINARY_FORMATS.join(' ').replaceAll(' ', '|')})$`, 'i');
const PROGRAM_FORMAT = /\.(wasm|so|dylib|dll|exe|o|a|class|pyc|jar|whl)$/i;
const NEVER_RUN = /\.(snap|map|json|ya?ml|css|svg|md|txt|d\.[cm]?ts)$|(^|\/)__snapshots__\//;

export const isLockFile = (path: string): boolean => LOCK_FILE.test(path);

export function isGenerated(path: string): boolean {
  const output = OUTPUT_FOLDER.exec(path);
  const isOutput = output !== null && !SOURCE_FOLDER.test(path.slice(0, output.index + 1));
  return isLockFile(path) || GENERATED.test(path) || isOutput;
}

/** Of a generated or binary file: whether it may be run, unlike a lock file, a snapshot or an image. */
export const mayBeRun = (path: string): boolean =>
  isBinaryFormat(path) ? PROGRAM_FORMAT.test(path) : !isLockFile(path) && !NEVER_RUN.test(path);

export const isBinaryFormat = (path: string): boolean => BINARY_FORMAT.test(path);

/** Whether a file that git takes for binary may be source after all. `.bin` and `.dat` name no format. */
export const mayBeText = (path: string): boolean => !isBinaryFormat(path) || /\.(bin|dat)$/i.test(path);
