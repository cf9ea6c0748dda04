from libcpp.memory cimport unique_ptr

cdef extern from "neighbors/search.hpp" namespace "mf" nogil:
    cdef enum class Element "mf::Element":
        pass

    cdef cppclass Table_ "mf::Table":
        const void* values
        Element element
        Index rows
        Index columns
        const int64_t* offsets
        const int32_t* entry_columns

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
        double radius
        Matches* matches
        bint is_ordered
        int32_t* indices
        void* distances
        bint is_single

    cdef cppclass Searcher_ "mf::Searcher":
        double search(const Table_&, const Request_&) except +

    unique_ptr[Searcher_] make_kd_tree(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_scan(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_inverted_index(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_ivf(const Table_&, const Metric_&, Reduction) except +
    unique_ptr[Searcher_] make_approximate_index(const Table_&, const Metric_&, Reduction) except +
    void select_given_ "mf::select_given"(const Table_&, Index, const Request_&) except +
    void pairwise_distances_ "mf::pairwise_distances"[T](
        const Table_&, const Table_&, const Metric_&, Matrix[T]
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


cdef class Request:
    cdef Request_ view


cdef class NearestRequest(Request):
    """It keeps alive the flat arrays that the neighbours go in."""

    cdef object arrays

    def __init__(self, bint skip_self, Index n_neighbors, int32_t[::1] indices, distances,
                 double recall=1, double aim=1, Index n_nearest=0):
        self.arrays = indices, distances
        self.view.skip_self = skip_self
        self.view.n_neighbors = n_neighbors
        self.view.recall = recall
        self.view.aim = aim
        self.view.n_nearest = n_nearest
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
