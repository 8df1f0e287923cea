package api

// Routes lists every route as "METHOD path".
func Routes() []string {
	return convert(new(server).routes(), func(r route) string { return r.method + " " + r.path })
}

const RequestBurst = requestBurst
