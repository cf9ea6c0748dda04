from libcpp.memory cimport unique_ptr

cdef extern from "neighbors/search.hpp" namespace "mf" nogil:
    cdef cppclass Table_ "mf::Table":
        const void* values
        bint is_single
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
        Index columns

    cdef cppclass Effort "mf::Effort":
        double reach
        Index n_candidates

    cdef cppclass Matches:
        Matches(Index, Index) except +
        Index size()
        void write[T](bint, Span[int64_t], Span[int32_t], Span[T]) except +

    cdef cppclass Request_ "mf::Request":
        bint skip_self
        Effort effort
        Index n_neighbors
        double radius
        Matches* matches
        bint is_ordered
        int32_t* indices
        void* distances
        bint is_single

    cdef cppclass Searcher_ "mf::Searcher":
        void search(const Table_&, const Request_&) except +
        Effort effort_for(Index, double) except +

    unique_ptr[Searcher_] make_tree_searcher(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_scan_searcher(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_sparse_searcher(const Table_&, const Metric_&) except +
    unique_ptr[Searcher_] make_cell_searcher(
        const Table_&, const Metric_&, ConstSpan[double], ConstMatrix[float], bint
    ) except +
    void select_given_ "mf::select_given"(const Table_&, Index, const Request_&) except +
    void pairwise_distances_ "mf::pairwise_distances"[T](
        const Table_&, const Table_&, const Metric_&, Matrix[T]
    ) except +


cdef const void* address_of_reals(values) except? NULL:
    cdef const float[::1] singles
    cdef const double[::1] doubles
    if values.itemsize == sizeof(float):
        singles = values
        return &singles[0]
    doubles = values
    return &doubles[0]


cdef class Table:
    """Dense or sparse rows of either precision. It keeps their arrays alive."""

    cdef Table_ view
    cdef object arrays

    def __init__(self, shape, values, const int64_t[::1] offsets=None,
                 const int32_t[::1] columns=None):
        self.arrays = values, offsets, columns
        self.view.rows, self.view.columns = shape
        self.view.values = address_of_reals(values)
        self.view.is_single = values.itemsize == sizeof(float)
        if offsets is not None:
            self.view.offsets = &offsets[0]
            self.view.entry_columns = &columns[0]


cdef class Request:
    cdef Request_ view


cdef class NearestRequest(Request):
    """It keeps alive the flat arrays that the neighbours go in."""

    cdef object arrays

    def __init__(self, bint skip_self, Index n_neighbors, int32_t[::1] indices, distances,
                 effort=(1, 0)):
        self.arrays = indices, distances
        self.view.skip_self = skip_self
        self.view.n_neighbors = n_neighbors
        self.view.effort.reach, self.view.effort.n_candidates = effort
        self.view.indices = &indices[0]
        self.view.distances = <void*>address_of_reals(distances)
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


cdef Metric_ metric_for(Table rows, metric) except *:
    cdef Metric_ view
    cdef int norm
    norm, view.power, view.scale = metric
    view.norm = <Norm_>norm
    view.columns = rows.view.columns
    return view


cdef class Searcher:
    cdef unique_ptr[Searcher_] index
    cdef Table rows

    def search(self, Table queries, Request request):
        with nogil:
            self.index.get().search(queries.view, request.view)

    def effort_for(self, Index n_neighbors, double recall):
        cdef Effort effort
        with nogil:
            effort = self.index.get().effort_for(n_neighbors, recall)
        return effort.reach, effort.n_candidates


cdef class TreeSearcher(Searcher):
    def __init__(self, Table rows, metric):
        cdef Metric_ view = metric_for(rows, metric)
        self.rows = rows
        with nogil:
            self.index = make_tree_searcher(rows.view, view)


cdef class SparseSearcher(Searcher):
    def __init__(self, Table rows, metric):
        cdef Metric_ view = metric_for(rows, metric)
        self.rows = rows
        with nogil:
            self.index = make_sparse_searcher(rows.view, view)


cdef class ScanSearcher(Searcher):
    def __init__(self, Table rows, metric):
        cdef Metric_ view = metric_for(rows, metric)
        self.rows = rows
        with nogil:
            self.index = make_scan_searcher(rows.view, view)


cdef class CellSearcher(Searcher):
    def __init__(self, Table rows, metric, const double[::1] centre, const float[:, ::1] axes,
                 bint is_coarse):
        cdef Metric_ view = metric_for(rows, metric)
        self.rows = rows
        with nogil:
            self.index = make_cell_searcher(
                rows.view, view, const_span(centre), const_matrix(axes), is_coarse
            )


def select_given(Table distances, Index first_row, Request request):
    with nogil:
        select_given_(distances.view, first_row, request.view)


def pairwise_distances(Table left, Table right, metric, real[:, ::1] distances):
    cdef Metric_ view = metric_for(right, metric)
    with nogil:
        pairwise_distances_(left.view, right.view, view, matrix(distances))
