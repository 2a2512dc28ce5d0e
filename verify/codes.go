package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cocopack/cocopack/internal/text"
)

// code is a kind of finding. Reports list them in this order.
type code int

const (
	damaged code = iota
	unreadable
	stale
	badRecord
	duplicateImageID
	duplicateAnnotationID
	duplicateCategoryID
	unknownImage
	unknownCategory
	badBox
	negativeBox
	missingBox
	badRLE
	badKeypoints
	categoriesDiffer
	missingImage
	unreadableImage
	wrongImageSize
	unknownScan
	badTarget
	badPose
	badVisibleInstance
	tooFewMasks
	badLine
	undeclaredClass
	outOfRange

	notCoco // the first warning
	emptyBox
	boxOutsideImage
	badPolygon
	missingID
	missingArea
	missingIsCrowd
	annotationIDZero
	keypointCount
	numberAsString
	unknownImageSize
	repeatedFileName
	droppedPrompt
	repeatedTag
	unreadObject
	unnamedClass
	labelWithoutImage
	misplacedLabel
	boxesAndPolygons
	skippedImage
	loosePath
	imageListedTwice
	noAnnotations
	allCrowd
	normalizedBoxes
	badArea
	boxMaskMismatch
	repeatedAnnotation
	repeatedCategoryName
	exifOrientation
	truncatedImage
	sharedImage

	codeCount
)

// codes holds each code's name, which never changes, and what goes wrong.
var codes = [codeCount]struct{ name, message string }{
	damaged:               {"damaged", "The pack is not as it was written, so training would read wrong values. Build or copy it again."},
	unreadable:            {"unreadable", "A file could not be read, so nothing was checked."},
	stale:                 {"stale", "The pack was not built from the source as it is now, so training would use other annotations. Build it again."},
	badRecord:             {"bad-record", "Records are not objects, so loaders fail on them."},
	duplicateImageID:      {"duplicate-image-id", "Images share an id, so one hides the other and gets the annotations of both."},
	duplicateAnnotationID: {"duplicate-annotation-id", "Annotations share an id, so look-ups return the last in place of the others, even for another image."},
	duplicateCategoryID:   {"duplicate-category-id", "Categories share an id, so their classes merge and later labels shift."},
	unknownImage:          {"unknown-image", "Annotations name no listed image, so their objects are trained as background."},
	unknownCategory:       {"unknown-category", "Annotations name no listed category, so loaders drop them, mislabel them or fail."},
	badBox:                {"bad-box", "Boxes are not four finite numbers, so loading fails or the loss turns NaN."},
	negativeBox:           {"negative-box", "Boxes have a negative side, so they are dropped or the loss turns NaN."},
	missingBox:            {"missing-box", "Annotations lack the box that others have, so loaders fail or train them as background."},
	badRLE:                {"bad-rle", "Run lengths do not cover the image, so masks come out sheared or fail to decode."},
	badKeypoints:          {"bad-keypoints", "Keypoints are not a flat list of x, y, visibility triples, so joints are misread."},
	categoriesDiffer:      {"categories-differ", "The categories differ from the other pack's, so one label means two classes."},
	missingImage:          {"missing-image", "Image files are missing, so training stops when it reaches them, or skips them."},
	unreadableImage:       {"unreadable-image", "Image files cannot be read, so training stops when it reaches them, or skips them."},
	wrongImageSize:        {"wrong-image-size", "Images have another size than their records, so boxes and masks land in the wrong place."},
	unknownScan:           {"unknown-scan", "Prompts name no scene of the pack, so the grounding dataset fails to load."},
	badTarget:             {"bad-target", "Targets are neither an id nor a list, or their scene has no instances, so the grounding dataset fails to load."},
	badPose:               {"bad-pose", "Poses are singular or not finite 4 x 4 matrices, so loading fails or the points of a view turn NaN."},
	badVisibleInstance:    {"bad-visible-instance", "Views list visible instances that their scene does not have, so loading fails. They are positions, not bbox_id values."},
	tooFewMasks:           {"too-few-masks", "Scenes have fewer visibility masks than views, so loading fails."},
	badLine:               {"bad-line", "Lines of labels are not understood, so their objects are lost, and Ultralytics nearly always skips their images."},
	undeclaredClass:       {"undeclared-class", "Lines have a class that the dataset does not have, so their images are skipped or training fails."},
	outOfRange:            {"out-of-range", "Numbers lie more than 0.01 outside 0 to 1, so their images are skipped; many at once suggest pixels."},

	notCoco:           {"not-coco", "The source nearly is COCO, so part or all of it is neither checked nor in any sample."},
	emptyBox:          {"empty-box", "Boxes have no width or height, so loaders drop them or the loss turns NaN."},
	boxOutsideImage:   {"box-outside-image", "Boxes reach more than a pixel outside their image, so they are clipped or dropped; many at once suggest xyxy stored as xywh."},
	badPolygon:        {"bad-polygon", "Polygons are flat, odd in length or under three points, so masks are empty or the whole instance is dropped."},
	missingID:         {"missing-id", "Records have no id, so pycocotools cannot index the file."},
	missingArea:       {"missing-area", "Annotations have no area, which COCOeval and some loaders need."},
	missingIsCrowd:    {"missing-iscrowd", "Annotations have no iscrowd, which COCOeval and some loaders need."},
	annotationIDZero:  {"annotation-id-zero", "An annotation has the id 0, so COCOeval scores a detection of it as a miss."},
	keypointCount:     {"keypoint-count", "Annotations have another number of keypoints than their category, so joints shift or batching fails."},
	numberAsString:    {"number-as-string", "Numbers are written as strings, so loaders fail on them or compare them as text."},
	unknownImageSize:  {"unknown-image-size", "Images have no usable width and height, so clipping, masks and aspect-ratio batching go wrong."},
	repeatedFileName:  {"repeated-file-name", "Images share a file name, so each record trains the other's objects as background."},
	droppedPrompt:     {"dropped-prompt", "A target of these prompts is not exactly one instance, so they are dropped in silence and later prompts shift."},
	repeatedTag:       {"repeated-tag", "XML files repeat a tag of which loaders use only the first, so further boxes are trained as background, or a label may be wrong."},
	unreadObject:      {"unread-object", "XML files have objects that are nested or misspelled, and so are no annotations; most loaders train them as background."},
	unnamedClass:      {"unnamed-class", "Classes have no name, so they cannot be matched with another dataset's; give the names with --classes."},
	labelWithoutImage: {"label-without-image", "Labels have no image, so their objects are never trained on."},
	misplacedLabel:    {"misplaced-label", "Labels lie where a trainer does not read them, so their objects may be trained as background."},
	boxesAndPolygons:  {"boxes-and-polygons", "Boxes are mixed with polygons, so images are skipped, or masks cannot be trained."},
	skippedImage:      {"skipped-image", "Ultralytics skips these images, though cocopack reads them and their labels."},
	loosePath:         {"loose-path", "Lists have paths that Ultralytics takes as written, from the working directory, and it skips the images that it does not find."},
	imageListedTwice:  {"image-listed-twice", "Images are listed more than once, so they weigh more in training and in scores."},

	noAnnotations:        {"no-annotations", "There are no annotations, so every sample is dropped and AP is -1. A conversion or a filter probably matched nothing: check its paths and class names."},
	allCrowd:             {"all-crowd", "Every object is a crowd or is set aside, so every sample is dropped and AP is -1. The exporter probably marks each mask so: set iscrowd to 0 for single objects."},
	normalizedBoxes:      {"normalized-boxes", "Coordinates lie between 0 and 1 where pixels are expected, so nothing is learned. They are probably shares of the image, as YOLO's are: multiply them by its width and height."},
	badArea:              {"bad-area", "Areas do not fit their objects, so AP by size is wrong, and keypoint AP can be 0. A converter probably wrote a placeholder: give each its mask's area, or else its box's, in pixels."},
	boxMaskMismatch:      {"box-mask-mismatch", "Boxes do not fit their masks, so the two teach different things. One was probably converted or edited without the other: see which with `cocopack show --png`, and remake it as x, y, width, height."},
	repeatedAnnotation:   {"repeated-annotation", "Objects are annotated twice, so evaluation counts a miss for each copy. They were probably imported or merged twice: `cocopack filter --drop-faults repeated-annotation` keeps the first."},
	repeatedCategoryName: {"repeated-category-name", "Categories share a name, so labels shift or one class is split. It is probably an exporter's parent category, or a merge: join them with `cocopack filter --rename`, or drop an unused one with `--drop-faults`."},
	exifOrientation:      {"exif-orientation", "Images are stored turned or mirrored, as cameras do, and loaders disagree on undoing that, so boxes land elsewhere. Save the pixels as they were annotated, without the EXIF tag."},
	truncatedImage:       {"truncated-image", "Image files are cut short, so training stops when it reaches them, or skips them. A download or a copy probably broke off: fetch them again."},
	sharedImage:          {"shared-image", "Images are in the other dataset too, so scores are inflated. The splits were probably drawn apart: drop them with `cocopack filter --drop-faults shared-image`, and the same --disjoint, --images and --disjoint-images as here."},
}

func (c code) severity() Severity {
	if c < notCoco {
		return Error
	}
	return Warning
}

func (c code) name() string { return codes[c].name }

// codesNamed returns an ErrOptions for a name that no code has.
func codesNamed(names []string) ([]code, error) {
	var named []code
	for _, name := range names {
		c := slices.Index(codeNames(), name)
		if c < 0 {
			return nil, fmt.Errorf("%w: no finding has the code %s; the codes are %s",
				ErrOptions, text.Quote(name), strings.Join(codeNames(), ", "))
		}
		named = append(named, code(c))
	}
	return named, nil
}

func codeNames() (names []string) {
	for _, c := range codes {
		names = append(names, c.name)
	}
	return names
}
