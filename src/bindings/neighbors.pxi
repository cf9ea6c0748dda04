from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

cdef extern from "neighbors/search.hpp" namespace "mf" nogil:
    cdef enum class Element "mf::Element":
        pass

    cdef cppclass Table_ "mf::Table"

    cdef cppclass Quantization:
        const double* origins
        const double* units
        const float* steps
        const int32_t* exact_rows
        const Table_* exact

    cdef cppclass Table_ "mf::Table":
        const void* values
        Element element
        Index rows
        Index columns
        const int64_t* offsets
        const int32_t* entry_columns
        const int32_t* selection
        Quantization quantization

    cdef enum class Norm_ "mf::Norm":
        pass

    cdef cppclass Metric_ "mf::Metric":
        Norm_ norm
        double power
        double scale
        double n_features
        const double* weights

    cdef cppclass Reduction:
        ConstSpan[double] centre
        ConstMatrix[float] axes

    cdef cppclass Matches:
        Matches(Index, Index) except +
        Index size()
        void write[T](bint, Span[int64_t], Span[int32_t], Span[T]) except +

    cdef cppclass Request_ "mf::Request":
        bint skip_self
        Index n_neighbors
        double recall
        double aim
        Index n_nearest
        bint is_batch
        double radius
        Matches* matches
        bint is_ordered
        int32_t* indices
        void* distances
        bint is_single

    cdef cppclass Partition:
        vector[int32_t] sample_lists
        vector[int32_t] row_lists

    cdef cppclass QuerySettings:
        Index n_reranked
        float max_score
        double recall

    cdef cppclass QueryPlan:
        int coding
        Partition partition
        QuerySettings settings

    cdef cppclass Searcher_ "mf::Searcher":
        double search(const Table_&, const Request_&) except +
        QueryPlan plan(Index, double) except +
        void adopt(Index, double, const QueryPlan&) except +

    unique_ptr[Searcher_] make_kd_tree(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_scan(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_inverted_index(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_ivf(const Table_&, const Metric_&, Reduction) except +
    unique_ptr[Searcher_] make_approximate_index(const Table_&, const Metric_&, Reduction) except +
    void select_given_ "mf::select_given"(const Table_&, Index, const Request_&) except +
    void pairwise_distances_ "mf::pairwise_distances"[T](
        const Table_&, const Table_&, const Metric_&, Matrix[T]
    ) except +
    void widen_rows_ "mf::widen_rows"(const Table_&, Matrix[double]) except +

cdef extern from "neighbors/quantize.hpp" namespace "mf" nogil:
    cdef cppclass Quantized:
        void* codes
        Element element
        Span[float] steps
        Span[double] errors
        Span[double] lows
        Span[double] highs

    void quantize_rows_ "mf::quantize_rows"(
        const Table_&, const Metric_&, ConstSpan[double], ConstSpan[double], const Quantized&
    ) except +


cdef const void* address_of(values) except? NULL:
    cdef const uint8_t[::1] first_bytes = values.view("u1")
    return &first_bytes[0]


cdef class Table:
    """Dense or sparse rows. It keeps their arrays alive."""

    cdef Table_ view
    cdef object arrays

    def __init__(self, shape, int element, values, const int64_t[::1] offsets=None,
                 const int32_t[::1] columns=None):
        self.arrays = values, offsets, columns
        self.view.rows, self.view.columns = shape
        self.view.values = address_of(values)
        self.view.element = <Element>element
        if offsets is not None:
            self.view.offsets = &offsets[0]
            self.view.entry_columns = &columns[0]

    def select(self, const int32_t[::1] selection):
        self.arrays += (selection,)
        self.view.rows = selection.shape[0]
        self.view.selection = &selection[0]

    def decode_by(self, const double[::1] origins, const double[::1] units, const float[::1] steps,
                  const int32_t[::1] exact_rows, Table exact):
        self.arrays += origins, units, steps, exact_rows, exact
        self.view.quantization.origins = &origins[0]
        self.view.quantization.units = &units[0]
        self.view.quantization.steps = &steps[0]
        self.view.quantization.exact_rows = &exact_rows[0]
        self.view.quantization.exact = &exact.view


cdef class Request:
    cdef Request_ view


cdef class NearestRequest(Request):
    """It keeps alive the flat arrays that the neighbours go in."""

    cdef object arrays

    def __init__(self, bint skip_self, Index n_neighbors, int32_t[::1] indices, distances,
                 double recall=1, double aim=1, Index n_nearest=0, bint is_batch=False):
        self.arrays = indices, distances
        self.view.skip_self = skip_self
        self.view.n_neighbors = n_neighbors
        self.view.recall = recall
        self.view.aim = aim
        self.view.n_nearest = n_nearest
        self.view.is_batch = is_batch
        self.view.indices = &indices[0]
        self.view.distances = <void*>address_of(distances)
        self.view.is_single = distances.itemsize == sizeof(float)


cdef class RadiusRequest(Request):
    """It holds what the search finds, until that is written out."""

    cdef unique_ptr[Matches] matches

    def __init__(self, bint skip_self, double radius, bint by_distance, Index n_queries,
                 Index capacity):
        self.matches.reset(new Matches(n_queries, capacity))
        self.view.skip_self = skip_self
        self.view.radius = radius
        self.view.is_ordered = by_distance
        self.view.matches = self.matches.get()

    def count(self):
        return self.matches.get().size()

    def write(self, int64_t[::1] offsets, int32_t[::1] indices, real[::1] distances):
        with nogil:
            self.matches.get().write(
                not self.view.is_ordered, span(offsets), span(indices), span(distances)
            )


cdef Metric_ metric_view(metric) except *:
    """It lasts as long as the tuple does."""
    cdef Metric_ view
    cdef int norm
    cdef const double[::1] weights
    norm, view.power, view.scale, view.n_features, weights = metric
    if weights is not None:
        view.weights = &weights[0]
    view.norm = <Norm_>norm
    return view


cdef class Searcher:
    """An index of the rows, by its name. `centre` and `axes` serve those that code the rows."""

    cdef unique_ptr[Searcher_] index
    cdef object viewed

    def __init__(self, str name, Table rows, metric, const double[::1] centre=None,
                 const float[:, ::1] axes=None):
        cdef Metric_ view = metric_view(metric)
        cdef Reduction reduction
        cdef int kind = ("kd_tree", "scan", "inverted", "ivf", "approximate").index(name)
        if centre is not None:
            reduction.centre = const_span(centre)
            reduction.axes = const_matrix(axes)
        self.viewed = rows, metric
        with nogil:
            if kind == 0:
                self.index = make_kd_tree(rows.view, view)
            elif kind == 1:
                self.index = make_scan(rows.view, view)
            elif kind == 2:
                self.index = make_inverted_index(rows.view, view)
            elif kind == 3:
                self.index = make_ivf(rows.view, view, reduction)
            else:
                self.index = make_approximate_index(rows.view, view, reduction)

    def search(self, Table queries, Request request):
        cdef double recall
        with nogil:
            recall = self.index.get().search(queries.view, request.view)
        return recall

    def plan(self, Index n_nearest, double recall):
        cdef QueryPlan plan
        with nogil:
            plan = self.index.get().plan(n_nearest, recall)
        return (
            plan.coding, bytes_of(plan.partition.sample_lists), bytes_of(plan.partition.row_lists),
            plan.settings.n_reranked, plan.settings.max_score, plan.settings.recall,
        )

    def adopt(self, Index n_nearest, double recall, int coding, const int32_t[::1] sample_lists,
              const int32_t[::1] row_lists, Index n_reranked, float max_score, double reached):
        cdef QueryPlan plan
        plan.coding = coding
        plan.partition.sample_lists.assign(&sample_lists[0], &sample_lists[len(sample_lists)])
        plan.partition.row_lists.assign(&row_lists[0], &row_lists[len(row_lists)])
        plan.settings.n_reranked = n_reranked
        plan.settings.max_score = max_score
        plan.settings.recall = reached
        with nogil:
            self.index.get().adopt(n_nearest, recall, plan)


cdef bytes bytes_of(const vector[int32_t]& values):
    return (<const char*>values.const_data())[:values.size() * sizeof(int32_t)]


def widen_rows(Table rows, double[:, ::1] target):
    with nogil:
        widen_rows_(rows.view, matrix(target))


def quantize_rows(Table rows, metric, const double[::1] origins, const double[::1] units,
                  Table codes, float[::1] steps, double[::1] errors, double[::1] lows,
                  double[::1] highs):
    cdef Metric_ view = metric_view(metric)
    cdef Quantized result
    result.codes = <void*>codes.view.values
    result.element = codes.view.element
    result.steps, result.errors = span(steps), span(errors)
    result.lows, result.highs = span(lows), span(highs)
    with nogil:
        quantize_rows_(rows.view, view, const_span(origins), const_span(units), result)


def select_given(Table distances, Index first_row, Request request):
    with nogil:
        select_given_(distances.view, first_row, request.view)


def pairwise_distances(Table left, Table right, metric, real[:, ::1] distances):
    cdef Metric_ view = metric_view(metric)
    with nogil:
        pairwise_distances_(left.view, right.view, view, matrix(distances))


cdef extern from "neighbors/merge.hpp" nogil:
    void merge_neighbors_ "mf::merge_neighbors" [T](
        ConstSpan[int32_t], ConstSpan[int32_t], ConstMatrix[int32_t], ConstMatrix[T],
        Matrix[int32_t], Matrix[T]) except +


def merge_neighbors(const int32_t[::1] owners, const int32_t[::1] names,
                    const int32_t[:, ::1] indices, const real[:, ::1] distances,
                    int32_t[:, ::1] best_indices, real[:, ::1] best_distances):
    with nogil:
        merge_neighbors_(const_span(owners), const_span(names), const_matrix(indices),
                         const_matrix(distances), matrix(best_indices), matrix(best_distances))
