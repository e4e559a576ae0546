/** Of an import's request, where the file is a JSON string. The gateway holds it in memory several times over. */
export const MAX_IMPORT_BYTES = 64 * 1024 * 1024;

/** For all the images of one message in the playground, as files. */
export const MAX_QUESTION_IMAGE_BYTES = 20 * 1024 * 1024;
