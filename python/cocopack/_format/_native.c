/* The native decoder: pure.py in C, with the same answers and the same refusals.
 *
 * A Decoder stands for one column, and calling it turns a range of rows into a list. native.py
 * makes one for each column, from the leaves up, so they form a tree and never a cycle.
 *
 * Nothing from the file is trusted. A Decoder checks the sizes of its buffers when it is made, and
 * each offset and row number as it is read. What is malformed raises ValueError.
 *
 * Python code, and so other threads, may run in the middle of a call: in a child's decoder, or when
 * garbage is collected. That is safe because a Decoder never changes once it is made.
 *
 * Only Python 3.8's stable ABI is used, and no function of the C library.
 */

#define Py_LIMITED_API 0x03080000
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

#if !defined(PACKAGE_VERSION) || !defined(SOURCE_CRC)
#error "compile this with build_native.py"
#endif

/* Before Python 3.11 the stable ABI has no other way into a buffer. It keeps this one for good,
 * but headers first deprecated it and then dropped it. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
PyAPI_FUNC(int) PyObject_AsReadBuffer(PyObject *, const void **, Py_ssize_t *);

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The schema's ColumnKind. Python decodes BIG_INTEGER and ARRAY, which take its libraries. */
enum Kind {
    NULLS, BOOL, INTEGER, FLOAT, NUMBER, BIG_INTEGER, STRING,
    LIST, RECORD, MAP, UNION, BYTES, TUPLE, ARRAY,
};

enum {
    MAX_DEPTH = 300, /* more than any pack has; it bounds the C stack */
    MAX_DECIMALS = 9,
    KEPT_NUMBERS = 4096,
    BITS_AT_ONCE = 56, /* which fit in a word wherever in a byte they start */
    CACHE_LINE = 64,
    MOST_PREFETCHED = 16 * CACHE_LINE, /* the processor follows longer runs by itself */
};

typedef struct {
    PyObject *owner; /* a memoryview that keeps the data mapped, or NULL if there is no buffer */
    const unsigned char *data;
    Py_ssize_t length; /* in elements */
    Py_ssize_t element_size;
    char format; /* as in the struct module */
} Buffer;

typedef struct Decoder Decoder;

typedef struct {
    PyObject *callable;    /* takes start and stop, and returns a list */
    const Decoder *native; /* the same object if it is a Decoder, or else NULL */
    Py_ssize_t count;
    Buffer rows;   /* the parent's rows that have a value here; absent if all do */
    PyObject *key; /* of a record's field */
} Child;

struct Decoder {
    PyObject_VAR_HEAD /* its size is the number of children */
    int kind;
    Py_ssize_t count;
    Buffer values;
    Buffer offsets;
    Buffer integers;
    Py_ssize_t width;
    int decimals;
    double scale; /* ten to that power, which divides a stored number */
    PyObject *blank_record;
    int depth;
    bool prefers_bulk; /* each call searches or runs Python, here or beneath */
    Child children[];
};

typedef struct {
    Py_ssize_t start;
    Py_ssize_t stop;
} Range;

/* Whole pixel coordinates are shared, since allocating numbers is most of the work. They take
 * 320 KiB, and last as long as the process. */
static PyObject *kept_integers[KEPT_NUMBERS];
static PyObject *kept_floats[KEPT_NUMBERS];

static PyObject *decode(const Decoder *self, Range rows);

/* Raises, and returns false. */
static bool malformed(void)
{
    PyErr_SetString(PyExc_ValueError, "malformed pack");
    return false;
}

static bool check(bool condition)
{
    return condition || malformed();
}

static Py_ssize_t length_of(Range range)
{
    return range.stop - range.start;
}

static Py_ssize_t child_count(const Decoder *self)
{
    return self->ob_base.ob_size;
}

static PyObject *new_reference(PyObject *object)
{
    Py_XINCREF(object);
    return object;
}

/* Gives a new reference to a list. It is false if making the value failed. */
static inline bool put(PyObject *list, Py_ssize_t place, PyObject *value)
{
    return value != NULL && PyList_SetItem(list, place, value) == 0;
}

/* ---- Elements of buffers. Callers keep i below the buffer's length. ---- */

/* A damaged directory may put a buffer at any address. */
#define ELEMENT(type, buffer, i) \
    (((const struct __attribute__((packed, may_alias)) { type value; } *)(buffer)->data)[i].value)

static inline uint64_t position_at(const Buffer *buffer, Py_ssize_t i)
{
    return buffer->format == 'I' ? ELEMENT(uint32_t, buffer, i) : ELEMENT(uint64_t, buffer, i);
}

ALWAYS_INLINE int64_t integer_at(const Buffer *buffer, char format, Py_ssize_t i)
{
    switch (format) {
    case 'B': return ELEMENT(uint8_t, buffer, i);
    case 'b': return ELEMENT(int8_t, buffer, i);
    case 'H': return ELEMENT(uint16_t, buffer, i);
    case 'h': return ELEMENT(int16_t, buffer, i);
    case 'I': return ELEMENT(uint32_t, buffer, i);
    case 'i': return ELEMENT(int32_t, buffer, i);
    default: return ELEMENT(int64_t, buffer, i);
    }
}

static inline bool bit_at(const Buffer *buffer, Py_ssize_t i)
{
    return (buffer->data[i >> 3] >> (i & 7)) & 1;
}

/* Returns a word whose lowest bits are those of a range of at most BITS_AT_ONCE. */
static inline uint64_t bits_from(const Buffer *buffer, Range bits)
{
    uint64_t word = 0;
    for (Py_ssize_t byte = (bits.stop - 1) >> 3; byte >= bits.start >> 3; byte--) {
        word = word << 8 | buffer->data[byte];
    }
    return word >> (bits.start & 7);
}

/* Finds the items, of total in all, that some rows of a list, a map or a text hold. */
static inline bool find_items(const Decoder *self, Range rows, Py_ssize_t total, Range *items)
{
    if (self->offsets.owner == NULL) {
        *items = (Range){rows.start * self->width, rows.stop * self->width};
        return true;
    }
    uint64_t start = position_at(&self->offsets, rows.start);
    uint64_t stop = position_at(&self->offsets, rows.stop);
    *items = (Range){(Py_ssize_t)start, (Py_ssize_t)stop};
    return check(start <= stop && stop <= (uint64_t)total);
}

/* Searches as bisect.bisect_left does, so that both decoders agree even on unsorted rows. */
static Py_ssize_t bisect_left(const Buffer *rows, Py_ssize_t row, Range among)
{
    while (among.start < among.stop) {
        Py_ssize_t middle = among.start + length_of(among) / 2;
        if (position_at(rows, middle) < (uint64_t)row) {
            among.start = middle + 1;
        } else {
            among.stop = middle;
        }
    }
    return among.start;
}

/* Returns the range of a child's values that lie in some of its parent's rows. */
static Range find_values(const Child *child, Range rows)
{
    if (child->rows.owner == NULL) {
        return rows;
    }
    Py_ssize_t start = bisect_left(&child->rows, rows.start, (Range){0, child->count});
    Py_ssize_t most = Py_MIN(length_of(rows), child->count - start);
    return (Range){start, bisect_left(&child->rows, rows.stop, (Range){start, start + most})};
}

/* Moves place on to where a child's value belongs among some of the parent's rows. */
static inline bool next_place(const Child *child, Py_ssize_t value, Range rows, Py_ssize_t *place)
{
    if (child->rows.owner == NULL) {
        *place = value - rows.start;
        return true;
    }
    uint64_t row = position_at(&child->rows, value);
    uint64_t earliest = (uint64_t)(rows.start + *place + 1);
    if (row < earliest || row >= (uint64_t)rows.stop) {
        return malformed();
    }
    *place = (Py_ssize_t)row - rows.start;
    return true;
}

static bool is_native_and_full(const Child *child)
{
    return child->native != NULL && child->rows.owner == NULL;
}

/* ---- Prefetching. A sample has a few bytes in each of many columns, and would otherwise wait for
 * memory once for each. These are inlined because GCC drops calls that do nothing else. ---- */

ALWAYS_INLINE void prefetch(const Buffer *buffer, Range elements)
{
    uintptr_t start = (uintptr_t)buffer->data + elements.start * buffer->element_size;
    uintptr_t stop = start + Py_MIN(length_of(elements) * buffer->element_size, MOST_PREFETCHED);
    for (uintptr_t line = start - start % CACHE_LINE; line < stop; line += CACHE_LINE) {
        __builtin_prefetch((const void *)line);
    }
}

/* Asks for the first bytes that decoding some rows will read. */
ALWAYS_INLINE void prefetch_column(const Decoder *self, Range rows)
{
    if (self->kind == LIST && self->offsets.owner == NULL && self->children[0].native != NULL) {
        rows = (Range){rows.start * self->width, rows.stop * self->width};
        self = self->children[0].native;
    }
    if (self->offsets.owner != NULL) {
        prefetch(&self->offsets, (Range){rows.start, rows.stop + 1});
    } else if (self->values.owner != NULL) {
        prefetch(&self->values, rows);
    }
    if (self->integers.owner != NULL) {
        prefetch(&self->integers, (Range){rows.start / 8, (rows.stop + 7) / 8});
    }
}

/* ---- Each kind of column. These fill a new list with rows, or raise and return false. ---- */

static bool fill_nulls(Range rows, PyObject *list)
{
    bool ok = true;
    for (Py_ssize_t place = 0; ok && place < length_of(rows); place++) {
        ok = put(list, place, new_reference(Py_None));
    }
    return ok;
}

static bool is_scalar(const Decoder *self)
{
    return BOOL <= self->kind && self->kind <= NUMBER;
}

static inline bool is_kept(int64_t number)
{
    return 0 <= number && number < KEPT_NUMBERS;
}

static inline PyObject *new_integer(int64_t number)
{
    if (!is_kept(number)) {
        return PyLong_FromLongLong(number);
    }
    return new_reference(kept_integers[number]);
}

static inline PyObject *new_whole_float(int64_t number)
{
    if (!is_kept(number)) {
        return PyFloat_FromDouble((double)number);
    }
    return new_reference(kept_floats[number]);
}

/* In these, format is that of the values. Where it is a constant, the tests of it compile away. */

ALWAYS_INLINE double double_at(const Decoder *self, char format, Py_ssize_t row)
{
    if (format == 'd') {
        return ELEMENT(double, &self->values, row);
    }
    return (double)integer_at(&self->values, format, row) / self->scale;
}

ALWAYS_INLINE PyObject *float_at(const Decoder *self, char format, Py_ssize_t row)
{
    if (format != 'd' && self->decimals == 0) {
        return new_whole_float(integer_at(&self->values, format, row));
    }
    return PyFloat_FromDouble(double_at(self, format, row));
}

/* Returns what int() makes of the float. */
ALWAYS_INLINE PyObject *truncated_at(const Decoder *self, char format, Py_ssize_t row)
{
    double number = double_at(self, format, row);
    bool is_small = -1e18 < number && number < 1e18;
    return is_small ? new_integer((int64_t)number) : PyLong_FromDouble(number);
}

ALWAYS_INLINE PyObject *scalar_at(const Decoder *self, char format, Py_ssize_t row)
{
    if (self->kind == BOOL) {
        return PyBool_FromLong(integer_at(&self->values, format, row) != 0);
    }
    if (self->kind == INTEGER && format != 'd') {
        return new_integer(integer_at(&self->values, format, row));
    }
    if (self->kind == INTEGER || (self->kind == NUMBER && bit_at(&self->integers, row))) {
        return truncated_at(self, format, row);
    }
    return float_at(self, format, row);
}

/* Makes the floats among a few rows and then the integers, since the processor cannot guess which
 * comes next where they are mixed. */
ALWAYS_INLINE bool fill_numbers(const Decoder *self, char format, Range rows, PyObject *list)
{
    for (Py_ssize_t first = rows.start; first < rows.stop; first += BITS_AT_ONCE) {
        Range few = {first, Py_MIN(first + BITS_AT_ONCE, rows.stop)};
        uint64_t all = ((uint64_t)1 << length_of(few)) - 1;
        uint64_t integers = bits_from(&self->integers, few) & all;
        for (uint64_t left = all ^ integers; left != 0; left &= left - 1) {
            Py_ssize_t row = first + __builtin_ctzll(left);
            if (!put(list, row - rows.start, float_at(self, format, row))) {
                return false;
            }
        }
        for (uint64_t left = integers; left != 0; left &= left - 1) {
            Py_ssize_t row = first + __builtin_ctzll(left);
            if (!put(list, row - rows.start, truncated_at(self, format, row))) {
                return false;
            }
        }
    }
    return true;
}

/* Polygons are most of a record. With copies of its own, this loop reads no field of self again. */
ALWAYS_INLINE bool fill_fractions(const Decoder *self, char format, Range rows, PyObject *list)
{
    const Buffer values = self->values;
    const double scale = self->scale;
    for (Py_ssize_t row = rows.start; row < rows.stop; row++) {
        double number = format == 'd' ? ELEMENT(double, &values, row)
                                      : (double)integer_at(&values, format, row) / scale;
        if (!put(list, row - rows.start, PyFloat_FromDouble(number))) {
            return false;
        }
    }
    return true;
}

ALWAYS_INLINE bool fill_scalars_of(const Decoder *self, char format, Range rows, PyObject *list)
{
    if (self->kind == FLOAT && (format == 'd' || self->decimals > 0)) {
        return fill_fractions(self, format, rows, list);
    }
    if (self->kind == NUMBER) {
        return fill_numbers(self, format, rows, list);
    }
    for (Py_ssize_t row = rows.start; row < rows.stop; row++) {
        if (!put(list, row - rows.start, scalar_at(self, format, row))) {
            return false;
        }
    }
    return true;
}

/* The formats of polygons and boxes each get a loop that is compiled for it alone. */
static bool fill_scalars(const Decoder *self, Range rows, PyObject *list)
{
    switch (self->values.format) {
    case 'H': return fill_scalars_of(self, 'H', rows, list);
    case 'h': return fill_scalars_of(self, 'h', rows, list);
    case 'I': return fill_scalars_of(self, 'I', rows, list);
    case 'd': return fill_scalars_of(self, 'd', rows, list);
    default: return fill_scalars_of(self, self->values.format, rows, list);
    }
}

static bool fill_texts(const Decoder *self, Range rows, PyObject *list)
{
    for (Py_ssize_t row = rows.start; row < rows.stop; row++) {
        Range bytes;
        if (!find_items(self, (Range){row, row + 1}, self->values.length, &bytes)) {
            return false;
        }
        const char *data = (const char *)self->values.data + bytes.start;
        PyObject *text = self->kind == STRING
                             ? PyUnicode_DecodeUTF8(data, length_of(bytes), "surrogatepass")
                             : PyBytes_FromStringAndSize(data, length_of(bytes));
        if (!put(list, row - rows.start, text)) {
            return false;
        }
    }
    return true;
}

static PyObject *decode_child(const Child *child, Range rows)
{
    if (child->native != NULL) {
        return decode(child->native, rows);
    }
    PyObject *list = PyObject_CallFunction(child->callable, "nn", rows.start, rows.stop);
    if (list != NULL && !check(PyList_CheckExact(list) && PyList_Size(list) == length_of(rows))) {
        Py_CLEAR(list);
    }
    return list;
}

static bool child_prefers_bulk(const Child *child)
{
    return child->native == NULL || child->rows.owner != NULL || child->native->prefers_bulk;
}

/* Finds one row's items as places among all, the items of a range that includes the row. */
static bool find_places(const Decoder *self, Py_ssize_t row, Range all, Range *places)
{
    Range items;
    if (!find_items(self, (Range){row, row + 1}, all.stop, &items)) {
        return false;
    }
    *places = (Range){items.start - all.start, items.stop - all.start};
    return true;
}

/* Decodes each row's items straight into its own list. */
static bool fill_lists_one_by_one(const Decoder *self, Range rows, PyObject *list)
{
    const Child *child = &self->children[0];
    Range all;
    if (!find_items(self, rows, child->count, &all)) {
        return false;
    }
    prefetch_column(child->native, all);
    bool ok = true;
    for (Py_ssize_t row = rows.start; ok && row < rows.stop; row++) {
        Range items;
        ok = find_items(self, (Range){row, row + 1}, child->count, &items) &&
             put(list, row - rows.start, decode(child->native, items));
    }
    return ok;
}

/* Decodes the items of all rows at once, and cuts them up. */
static bool fill_lists_in_bulk(const Decoder *self, Range rows, PyObject *list)
{
    Range all;
    if (!find_items(self, rows, self->children[0].count, &all)) {
        return false;
    }
    PyObject *items = decode_child(&self->children[0], all);
    bool ok = items != NULL;
    for (Py_ssize_t row = rows.start; ok && row < rows.stop; row++) {
        Range places;
        ok = find_places(self, row, all, &places) &&
             put(list, row - rows.start, PyList_GetSlice(items, places.start, places.stop));
    }
    Py_XDECREF(items);
    return ok;
}

static bool fill_lists(const Decoder *self, Range rows, PyObject *list)
{
    return self->prefers_bulk ? fill_lists_in_bulk(self, rows, list)
                              : fill_lists_one_by_one(self, rows, list);
}

static bool fill_tuples(const Decoder *self, Range rows, PyObject *list)
{
    bool ok = fill_lists(self, rows, list);
    for (Py_ssize_t place = 0; ok && place < length_of(rows); place++) {
        ok = put(list, place, PyList_AsTuple(PyList_GetItem(list, place)));
    }
    return ok;
}

static PyObject *new_map(PyObject *keys, PyObject *values, Range places)
{
    PyObject *map = PyDict_New();
    for (Py_ssize_t place = places.start; map != NULL && place < places.stop; place++) {
        PyObject *key = PyList_GetItem(keys, place);
        PyObject *value = PyList_GetItem(values, place);
        if (key == NULL || value == NULL || PyDict_SetItem(map, key, value) < 0) {
            Py_CLEAR(map);
        }
    }
    return map;
}

static bool fill_maps(const Decoder *self, Range rows, PyObject *list)
{
    Range all;
    if (!find_items(self, rows, self->children[0].count, &all)) {
        return false;
    }
    PyObject *keys = decode_child(&self->children[0], all);
    PyObject *values = keys == NULL ? NULL : decode_child(&self->children[1], all);
    bool ok = values != NULL;
    for (Py_ssize_t row = rows.start; ok && row < rows.stop; row++) {
        Range places;
        ok = find_places(self, row, all, &places) &&
             put(list, row - rows.start, new_map(keys, values, places));
    }
    Py_XDECREF(keys);
    Py_XDECREF(values);
    return ok;
}

/* Hands some of a child's values to the rows that have them: as a field, or as a union's value. */
static bool scatter(const Child *child, Range found, Range rows, PyObject *list)
{
    if (length_of(found) == 0) {
        return true;
    }
    PyObject *values = decode_child(child, found);
    bool ok = values != NULL;
    Py_ssize_t place = -1;
    for (Py_ssize_t i = found.start; ok && i < found.stop; i++) {
        PyObject *value = PyList_GetItem(values, i - found.start);
        ok = value != NULL && next_place(child, i, rows, &place);
        if (ok && child->key != NULL) {
            ok = PyDict_SetItem(PyList_GetItem(list, place), child->key, value) == 0;
        } else if (ok) {
            ok = check(PyList_GetItem(list, place) == NULL) &&
                 put(list, place, new_reference(value));
        }
    }
    Py_XDECREF(values);
    return ok;
}

/* Does as scatter does for the commonest field, a number in every record, with no list between. */
static bool set_scalars(const Child *field, Range rows, PyObject *records)
{
    bool ok = true;
    for (Py_ssize_t row = rows.start; ok && row < rows.stop; row++) {
        PyObject *record = PyList_GetItem(records, row - rows.start);
        PyObject *value = scalar_at(field->native, field->native->values.format, row);
        ok = value != NULL && PyDict_SetItem(record, field->key, value) == 0;
        Py_XDECREF(value);
    }
    return ok;
}

static bool fill_records(const Decoder *self, Range rows, PyObject *list)
{
    for (Py_ssize_t i = 0; i < child_count(self); i++) {
        if (is_native_and_full(&self->children[i])) {
            prefetch_column(self->children[i].native, rows);
        }
    }
    bool ok = true;
    for (Py_ssize_t place = 0; ok && place < length_of(rows); place++) {
        ok = put(list, place, PyDict_Copy(self->blank_record));
    }
    for (Py_ssize_t i = 0; ok && i < child_count(self); i++) {
        const Child *field = &self->children[i];
        if (is_native_and_full(field) && is_scalar(field->native)) {
            ok = set_scalars(field, rows, list);
        } else {
            ok = scatter(field, find_values(field, rows), rows, list);
        }
    }
    return ok;
}

/* The last branch is the largest. It has every row that the others lack, so needs no search. */
static bool fill_unions(const Decoder *self, Range rows, PyObject *list)
{
    const Child *last = &self->children[child_count(self) - 1];
    Range rest = rows;
    for (const Child *branch = self->children; branch < last; branch++) {
        Range found = find_values(branch, rows);
        if (!scatter(branch, found, rows, list)) {
            return false;
        }
        rest.start -= found.start;
        rest.stop -= found.stop;
        if (!check(0 <= rest.start && rest.start <= rest.stop)) {
            return false;
        }
    }
    if (!check(rest.stop <= last->count)) {
        return false;
    }
    prefetch(&last->rows, rest);
    /* There are as many values as places, and scatter fills none twice, so it leaves none empty. */
    return scatter(last, rest, rows, list);
}

static bool fill(const Decoder *self, Range rows, PyObject *list)
{
    switch (self->kind) {
    case NULLS: return fill_nulls(rows, list);
    case STRING:
    case BYTES: return fill_texts(self, rows, list);
    case LIST: return fill_lists(self, rows, list);
    case TUPLE: return fill_tuples(self, rows, list);
    case MAP: return fill_maps(self, rows, list);
    case RECORD: return fill_records(self, rows, list);
    case UNION: return fill_unions(self, rows, list);
    default: return fill_scalars(self, rows, list);
    }
}

/* Making a container or an exception may start a collection. Making a number cannot, and only
 * turning a double into an integer can raise. */
static bool may_run_python(const Decoder *self)
{
    return !is_scalar(self) || (self->kind != FLOAT && self->values.format == 'd');
}

static PyObject *decode(const Decoder *self, Range rows)
{
    if (!check(0 <= rows.start && rows.start <= rows.stop && rows.stop <= self->count)) {
        return NULL;
    }
    PyObject *list = PyList_New(length_of(rows));
    if (list == NULL || length_of(rows) == 0) {
        return list;
    }
    /* Until the list is full, Python code that found it through gc.get_objects() would crash. */
    bool hides = may_run_python(self);
    if (hides) {
        PyObject_GC_UnTrack(list);
    }
    if (!fill(self, rows, list)) {
        Py_DECREF(list);
        return NULL;
    }
    if (hides) {
        PyObject_GC_Track(list);
    }
    return list;
}

/* ---- Making a Decoder. All that the code above takes for granted is checked here. ---- */

static Py_ssize_t element_size(Py_UCS4 format)
{
    switch (format) {
    case 'B': case 'b': return 1;
    case 'H': case 'h': return 2;
    case 'I': case 'i': return 4;
    case 'Q': case 'q': case 'd': return 8;
    default: return 0;
    }
}

/* Takes hold of a memoryview, or of nothing if it is None. */
static bool hold(Buffer *buffer, PyObject *view)
{
    if (view == Py_None) {
        return true;
    }
    /* A view of our own, which nobody else can release. */
    buffer->owner = PyMemoryView_FromObject(view);
    const void *data;
    Py_ssize_t size;
    if (buffer->owner == NULL || PyObject_AsReadBuffer(buffer->owner, &data, &size) < 0) {
        return false;
    }
    /* Python's cache of attributes would keep each new copy of the name. */
    PyObject *name = PyUnicode_InternFromString("format");
    PyObject *format = name == NULL ? NULL : PyObject_GetAttr(buffer->owner, name);
    Py_XDECREF(name);
    if (format == NULL) {
        return false;
    }
    Py_UCS4 code = PyUnicode_GetLength(format) == 1 ? PyUnicode_ReadChar(format, 0) : 0;
    Py_DECREF(format);
    buffer->element_size = element_size(code);
    if (buffer->element_size == 0) {
        return malformed();
    }
    buffer->format = (char)code;
    buffer->data = data;
    buffer->length = size / buffer->element_size;
    return true;
}

static bool holds_positions(const Buffer *buffer, Py_ssize_t length)
{
    return (buffer->format == 'I' || buffer->format == 'Q') && buffer->length == length;
}

static bool add_child(Decoder *self, Child *child, PyObject *description)
{
    PyObject *callable, *rows, *key;
    if (!check(PyTuple_Check(description)) ||
        !PyArg_ParseTuple(description, "OnOO", &callable, &child->count, &rows, &key) ||
        !hold(&child->rows, rows)) {
        return false;
    }
    child->callable = new_reference(callable);
    child->key = self->kind == RECORD ? new_reference(key) : NULL;
    if (Py_TYPE(callable) == Py_TYPE((PyObject *)self)) {
        child->native = (const Decoder *)callable;
        self->depth = Py_MAX(self->depth, child->native->depth + 1);
    }
    self->prefers_bulk = self->prefers_bulk || child_prefers_bulk(child);
    return check(child->count >= 0) &&
           check(child->native == NULL || child->native->count == child->count) &&
           check(rows == Py_None || holds_positions(&child->rows, child->count));
}

static bool is_whole_grid(const Decoder *self)
{
    Py_ssize_t items;
    bool overflows = __builtin_mul_overflow(self->count, self->width, &items);
    return !overflows && self->width >= 0 && items == self->children[0].count;
}

static bool children_fit_rows(const Decoder *self)
{
    for (Py_ssize_t i = 0; i < child_count(self); i++) {
        if (self->children[i].rows.owner == NULL && self->children[i].count != self->count) {
            return false;
        }
    }
    return true;
}

/* Tells whether a column has the buffers and children that its kind reads. */
static bool is_complete(const Decoder *self)
{
    bool has_offsets = self->offsets.owner != NULL;
    if (has_offsets && !holds_positions(&self->offsets, self->count + 1)) {
        return false;
    }
    bool has_values = self->values.owner != NULL && self->values.length == self->count;
    bool has_numbers = has_values && self->values.format != 'Q';
    bool has_bits = self->integers.format == 'B' && self->integers.length == (self->count + 7) / 8;
    switch (self->kind) {
    case NULLS: return true;
    case BOOL: return has_values && self->values.format == 'B';
    case INTEGER:
    case FLOAT: return has_numbers;
    case NUMBER: return has_numbers && has_bits;
    case STRING:
    case BYTES: return has_offsets && self->values.format == 'B';
    case LIST:
    case TUPLE: return child_count(self) == 1 && (has_offsets || is_whole_grid(self));
    case MAP: return child_count(self) == 2 && has_offsets;
    case RECORD: return children_fit_rows(self);
    case UNION: return child_count(self) > 0 && children_fit_rows(self);
    default: return false;
    }
}

/* Copying a dict is quicker than growing one. It has the keys up to the first that some record
 * lacks, since later ones must follow that one. */
static bool make_blank_record(Decoder *self)
{
    self->blank_record = PyDict_New();
    bool ok = self->blank_record != NULL;
    for (Py_ssize_t i = 0; ok && i < child_count(self); i++) {
        if (self->children[i].rows.owner != NULL) {
            break;
        }
        ok = PyDict_SetItem(self->blank_record, self->children[i].key, Py_None) == 0;
    }
    return ok;
}

static PyObject *decoder_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {
        "kind", "count", "values", "offsets", "integers", "width", "decimals", "children", NULL,
    };
    int kind;
    int decimals = 0;
    Py_ssize_t count;
    Py_ssize_t width = 0;
    PyObject *values = Py_None;
    PyObject *offsets = Py_None;
    PyObject *integers = Py_None;
    PyObject *children = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "in|OOOniO!", names, &kind, &count,
                                     &values, &offsets, &integers, &width, &decimals,
                                     &PyTuple_Type, &children) ||
        !check(0 <= count && count <= PY_SSIZE_T_MAX / 8) ||
        !check(0 <= decimals && decimals <= MAX_DECIMALS)) {
        return NULL;
    }

    Decoder *self = (Decoder *)PyType_GenericAlloc(type, children ? PyTuple_Size(children) : 0);
    if (self == NULL) {
        return NULL;
    }
    self->kind = kind;
    self->count = count;
    self->width = width;
    self->decimals = decimals;
    self->scale = 1;
    for (int i = 0; i < decimals; i++) {
        self->scale *= 10;
    }
    bool ok = hold(&self->values, values) && hold(&self->offsets, offsets) &&
              hold(&self->integers, integers);
    for (Py_ssize_t i = 0; ok && i < child_count(self); i++) {
        ok = add_child(self, &self->children[i], PyTuple_GetItem(children, i));
    }
    ok = ok && check(self->depth <= MAX_DEPTH && is_complete(self));
    ok = ok && (kind != RECORD || make_blank_record(self));
    if (!ok) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static void decoder_dealloc(PyObject *object)
{
    Decoder *self = (Decoder *)object;
    for (Py_ssize_t i = 0; i < child_count(self); i++) {
        Py_XDECREF(self->children[i].callable);
        Py_XDECREF(self->children[i].rows.owner);
        Py_XDECREF(self->children[i].key);
    }
    Py_XDECREF(self->values.owner);
    Py_XDECREF(self->offsets.owner);
    Py_XDECREF(self->integers.owner);
    Py_XDECREF(self->blank_record);
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

/* It runs for each sample, so it does without PyArg_ParseTuple. */
static PyObject *decoder_call(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    if (PyTuple_Size(arguments) != 2 || (keywords != NULL && PyDict_Size(keywords) > 0)) {
        PyErr_SetString(PyExc_TypeError, "a decoder takes start and stop");
        return NULL;
    }
    Py_ssize_t bounds[2];
    for (int i = 0; i < 2; i++) {
        bounds[i] = PyNumber_AsSsize_t(PyTuple_GetItem(arguments, i), PyExc_OverflowError);
        if (bounds[i] == -1 && PyErr_Occurred()) {
            return NULL;
        }
    }
    return decode((const Decoder *)self, (Range){bounds[0], bounds[1]});
}

/* ---- The module ---- */

static PyType_Slot decoder_slots[] = {
    {Py_tp_new, decoder_new},
    {Py_tp_dealloc, decoder_dealloc},
    {Py_tp_call, decoder_call},
    {0, NULL},
};

static PyType_Spec decoder_spec = {
    .name = "cocopack._format._native.Decoder",
    .basicsize = sizeof(Decoder),
    .itemsize = sizeof(Child),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = decoder_slots,
};

/* All at once: made on first use, each would lie among other objects, and keep their memory from
 * going back to the system. The module may be loaded more than once. */
static bool make_kept_numbers(void)
{
    for (int number = 0; number < KEPT_NUMBERS; number++) {
        if (kept_integers[number] == NULL) {
            kept_integers[number] = PyLong_FromLong(number);
        }
        if (kept_floats[number] == NULL) {
            kept_floats[number] = PyFloat_FromDouble(number);
        }
        if (kept_integers[number] == NULL || kept_floats[number] == NULL) {
            return false;
        }
    }
    return true;
}

static int fill_module(PyObject *module)
{
    if (!make_kept_numbers()) {
        return -1;
    }
    PyObject *type = PyType_FromSpec(&decoder_spec);
    bool ok = type != NULL && PyObject_SetAttrString(module, "Decoder", type) == 0 &&
              PyModule_AddStringConstant(module, "version", PACKAGE_VERSION) == 0 &&
              PyModule_AddStringConstant(module, "source_crc", SOURCE_CRC) == 0;
    Py_XDECREF(type);
    return ok ? 0 : -1;
}

static PyModuleDef_Slot module_slots[] = {{Py_mod_exec, fill_module}, {0, NULL}};

static PyModuleDef module_definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "cocopack._format._native",
    .m_slots = module_slots,
};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&module_definition);
}
