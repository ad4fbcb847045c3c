# What this leaves unsaid is on purpose: see src/mall.rs.
openapi: 3.0.3
info: { title: Mall, version: "1" }
servers: [{ url: "https://mall.example.com/api" }]
tags:
  - { name: shops, description: The sellers. }
  - { name: products, description: What a shop sells. }
  - { name: orders, description: What a buyer has ordered. }
  - { name: payments, description: Money that comes in. }
  - { name: refunds, description: Money that goes back. }
paths:
  /shops:
    post:
      tags: [shops]
      operationId: createShop
      summary: Create a shop 创建店铺
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string, maxLength: 40 }
                phone: { type: string }
      responses:
        201: { $ref: "#/components/responses/Shop" }
  /shops/{shopId}:
    parameters: [{ name: shopId, in: path, required: true, schema: { type: integer, format: int64 } }]
    get: { tags: [shops], operationId: getShop, responses: { 200: { $ref: "#/components/responses/Shop" } } }
    delete: { tags: [shops], operationId: deleteShop, responses: { 204: { description: Gone } } }
  /shops/{shopId}/products:
    post:
      tags: [products]
      operationId: createProduct
      summary: Create a product 创建商品
      parameters: [{ name: shopId, in: path, required: true, schema: { type: integer, format: int64 } }]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [title, price, category]
              properties:
                title: { type: string }
                price: { type: number }
                category: { type: string }
                stock: { type: integer, minimum: 0 }
                colour: { type: string, enum: [red, blue] }
      responses:
        201: { $ref: "#/components/responses/Product" }
  /products/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    get: { tags: [products], operationId: getProduct, responses: { 200: { $ref: "#/components/responses/Product" } } }
    delete: { tags: [products], operationId: deleteProduct, responses: { 204: { description: Gone } } }
  /orders:
    post:
      tags: [orders]
      operationId: createOrder
      summary: Place an order 创建订单
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [items]
              properties:
                note: { type: string }
                items:
                  type: array
                  items:
                    type: object
                    required: [productId, quantity]
                    properties:
                      productId: { type: string }
                      quantity: { type: integer, minimum: 1 }
      responses:
        201: { $ref: "#/components/responses/Order" }
  /orders/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get: { tags: [orders], operationId: getOrder, responses: { 200: { $ref: "#/components/responses/Order" } } }
    delete: { tags: [orders], operationId: deleteOrder, responses: { 204: { description: Gone } } }
  /orders/{id}/pay:
    post:
      tags: [payments]
      operationId: payOrder
      summary: Pay an order 支付订单
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      responses:
        200: { $ref: "#/components/responses/Order" }
  /refunds:
    post:
      tags: [refunds]
      operationId: createRefund
      summary: Refund an order 创建退款
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [order]
              properties:
                order: { type: integer }
                reason: { type: string }
      responses:
        201:
          description: The refund
          content:
            application/json:
              schema: { type: object, properties: { id: { type: integer }, order: { type: integer }, amount: { type: integer } } }
components:
  responses:
    Shop:
      description: A shop
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Shop" }
    Product:
      description: A product
      content:
        application/json:
          schema:
            type: object
            properties: { id: { type: string }, title: { type: string }, price: { type: number }, stock: { type: integer } }
    Order:
      description: An order
      content:
        application/json:
          schema:
            type: object
            properties: { id: { type: integer }, status: { type: string }, total: { type: integer }, note: { type: string } }
  schemas:
    Shop:
      type: object
      properties:
        id: { type: integer, format: int64 }
        name: { type: string }
        parent: { $ref: "#/components/schemas/Shop" }
